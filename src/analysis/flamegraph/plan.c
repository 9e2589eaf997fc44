#include "analysis/flamegraph/plan.h"

#include <math.h>

enum role {
    NO_ROLE = 0,
    PROFILE_TYPE = 't',
    UPID = 'u',
    UPID_GROUP = 'g',
    FOCUS = 'f',
    ID = 'i',
    TS_EQUAL = '=',
    TS_BEFORE = '<',
    TS_UP_TO = ']',
    TS_AFTER = '>',
    TS_FROM = '[',
};

static enum role role_of(const struct sqlite3_index_constraint *constraint)
{
    static const struct {
        enum flame_column column;
        int operation;
        enum role role;
    } roles[] = {
        {FLAME_PROFILE_TYPE, SQLITE_INDEX_CONSTRAINT_EQ, PROFILE_TYPE},
        {FLAME_UPID, SQLITE_INDEX_CONSTRAINT_EQ, UPID},
        {FLAME_UPID_GROUP, SQLITE_INDEX_CONSTRAINT_EQ, UPID_GROUP},
        {FLAME_FOCUS, SQLITE_INDEX_CONSTRAINT_EQ, FOCUS},
        {FLAME_ID, SQLITE_INDEX_CONSTRAINT_EQ, ID},
        {FLAME_TS, SQLITE_INDEX_CONSTRAINT_EQ, TS_EQUAL},
        {FLAME_TS, SQLITE_INDEX_CONSTRAINT_LT, TS_BEFORE},
        {FLAME_TS, SQLITE_INDEX_CONSTRAINT_LE, TS_UP_TO},
        {FLAME_TS, SQLITE_INDEX_CONSTRAINT_GT, TS_AFTER},
        {FLAME_TS, SQLITE_INDEX_CONSTRAINT_GE, TS_FROM},
    };
    for (size_t i = 0; i < COUNT_OF(roles); i++) {
        if ((int)roles[i].column == constraint->iColumn && roles[i].operation == constraint->op)
            return roles[i].role;
    }
    return NO_ROLE;
}

int flame_plan(sqlite3_vtab *table, sqlite3_index_info *info)
{
    (void)table;
    AUTO_FREE char *plan = mem_alloc((size_t)info->nConstraint + 1, 1);
    int count = 0;
    for (int i = 0; i < info->nConstraint; i++) {
        const struct sqlite3_index_constraint *constraint = &info->aConstraint[i];
        enum role role = role_of(constraint);
        if (!role || !constraint->usable || (constraint->iColumn != FLAME_TS && strchr(plan, role)))
            continue;
        plan[count++] = (char)role;
        info->aConstraintUsage[i].argvIndex = count;
        info->aConstraintUsage[i].omit = role != ID;
    }
    /* An argument changes the rows, so the table that it comes from has to be joined first. */
    for (int i = 0; i < info->nConstraint; i++) {
        const struct sqlite3_index_constraint *constraint = &info->aConstraint[i];
        enum role role = role_of(constraint);
        if (role && role != ID && !constraint->usable &&
            (constraint->iColumn == FLAME_TS || !strchr(plan, role)))
            return SQLITE_CONSTRAINT;
    }
    /* A plan without the arguments can only fail; SQLite tries such plans for the sides of an OR.
     */
    bool is_whole = strchr(plan, PROFILE_TYPE) && strpbrk(plan, "ug") && strpbrk(plan, "=<]>[");
    info->estimatedRows = strchr(plan, ID) ? 1 : 100000;
    info->estimatedCost = is_whole ? (double)info->estimatedRows : 1e30;
    info->idxStr = sqlite3_mprintf("%s", plan);
    info->needToFreeIdxStr = true;
    return info->idxStr ? SQLITE_OK : SQLITE_NOMEM;
}

static void limit_ts(enum role role, sqlite3_value *value, struct flame_arguments *arguments)
{
    /* The integers at or next to the value, on each side. 128 bits leave room to step past them. */
    __extension__ __int128 below = sqlite3_value_int64(value), above = below;
    if (sqlite3_value_numeric_type(value) == SQLITE_FLOAT) {
        double real = fmax(-1e30, fmin(1e30, sqlite3_value_double(value)));
        below = __extension__(__int128) floor(real);
        above = __extension__(__int128) ceil(real);
    }
    __extension__ __int128 first = arguments->first_ts, last = arguments->last_ts;
    if (role == TS_AFTER || role == TS_FROM || role == TS_EQUAL)
        first = GREATEST(first, role == TS_AFTER ? below + 1 : above);
    if (role == TS_BEFORE || role == TS_UP_TO || role == TS_EQUAL)
        last = LEAST(last, role == TS_BEFORE ? above - 1 : below);
    arguments->first_ts = first <= last ? (int64_t)first : INT64_MAX;
    arguments->last_ts = first <= last ? (int64_t)last : INT64_MIN;
    *(role == TS_EQUAL ? &arguments->has_ts_equal : &arguments->has_ts_bound) = true;
}

static char *copy_text(sqlite3_value *value)
{
    const char *text = (const char *)sqlite3_value_text(value);
    return mem_strdup(text ? text : "");
}

void flame_query_read(const char *plan, sqlite3_value **values, struct flame_query *query)
{
    *query = (struct flame_query){.arguments = {.first_ts = INT64_MIN, .last_ts = INT64_MAX}};
    struct flame_arguments *arguments = &query->arguments;
    for (size_t i = 0; plan && plan[i]; i++) {
        query->matches_nothing |= sqlite3_value_type(values[i]) == SQLITE_NULL;
        switch (plan[i]) {
        case PROFILE_TYPE:
            arguments->profile_type = copy_text(values[i]);
            break;
        case UPID_GROUP:
            arguments->upid_group = copy_text(values[i]);
            break;
        case FOCUS:
            arguments->focus = copy_text(values[i]);
            break;
        case UPID:
            query->matches_nothing |= sqlite3_value_numeric_type(values[i]) == SQLITE_TEXT;
            arguments->has_upid = true;
            arguments->upid = sqlite3_value_int64(values[i]);
            break;
        case ID:
            query->has_id = true;
            query->id = sqlite3_value_int64(values[i]);
            break;
        default:
            limit_ts((enum role)plan[i], values[i], arguments);
        }
    }
}

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool flame_arguments_equal(const struct flame_arguments *a, const struct flame_arguments *b)
{
    return same_text(a->profile_type, b->profile_type) && same_text(a->upid_group, b->upid_group) &&
           same_text(a->focus, b->focus) && a->has_upid == b->has_upid && a->upid == b->upid &&
           a->has_ts_equal == b->has_ts_equal && a->has_ts_bound == b->has_ts_bound &&
           a->first_ts == b->first_ts && a->last_ts == b->last_ts;
}

void flame_arguments_free(struct flame_arguments *arguments)
{
    free(arguments->profile_type);
    free(arguments->upid_group);
    free(arguments->focus);
    *arguments = (struct flame_arguments){0};
}
