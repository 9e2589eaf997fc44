#include "import/profile/plan.h"

#include "base/text.h"
#include "import/resources.h"

/* What the schema cannot say. A NULL table is any. */
static const struct {
    const char *table, *column;
    enum column_role role;
    const char *space;
} exceptions[] = {
    {"label", "set_id", COLUMN_NEW_ID, "label"},
    {NULL, "label_set_id", COLUMN_NEW_ID, "label"},
    {"source", "run", COLUMN_NEW_ID, "run"},
    {"sample", "perf_sample_id", COLUMN_NEW_ID, "perf_sample"},
    {"callsite_total", "callsite_id", COLUMN_REFERENCE, "callsite"},
    {"graph", "first_object_id", COLUMN_REFERENCE, "graph_object"},
    {"graph", "end_object_id", COLUMN_REFERENCE, "graph_object"},
    {"graph", "first_reference_id", COLUMN_REFERENCE, "graph_reference"},
    {"graph", "end_reference_id", COLUMN_REFERENCE, "graph_reference"},
    {"graph_object", "reference_set_id", COLUMN_REFERENCE, "graph_reference"},
    {"graph_reference", "set_id", COLUMN_REFERENCE, "graph_reference"},
    {NULL, "correlation", COLUMN_SCOPED, "source"},
    {NULL, "record_correlation", COLUMN_SCOPED, "source"},
    {"collective", "number", COLUMN_SCOPED, "source"},
    {"transfer", "collective_number", COLUMN_SCOPED, "source"},
};

/* The rows that every profile starts with are left out. */
static const struct {
    const char *table, *verb, *condition;
} manners[] = {
    {"os_process", "INSERT", "id > 0"},
    {"os_thread", "INSERT", "id > 0"},
    {"ascend_enum", "INSERT", "source_id NOT NULL"},
    {"chain_frame", "INSERT OR IGNORE", "true"},
    {"flat_label_key", "INSERT OR IGNORE", "true"},
    {"metric", "REPLACE", "true"},
    {"note", "REPLACE", "topic NOT IN ('missing ranks', 'repeated ranks', 'unknown ranks')"},
};

struct id_space *merge_plan_space(struct merge_plan *plan, const char *name)
{
    bool is_new;
    uint32_t place = intern_text(&plan->space_names, name, &is_new);
    if (is_new) {
        struct id_space *space = NEW(struct id_space);
        space->name = interned_text(&plan->space_names, place);
        space->first = strcmp(name, "os_process") == 0 || strcmp(name, "os_thread") == 0;
        space->end = space->first;
        vector_push(&plan->spaces, space);
    }
    return plan->spaces.items[place];
}

static struct column_plan plan_column(struct merge_plan *plan, sqlite3_stmt *row)
{
    enum { TABLE, COLUMN, IS_ID, TARGET };
    const char *table = sql_column_text(row, TABLE), *target = sql_column_text(row, TARGET);
    const char *name = arena_strdup(&plan->arena, sql_column_text(row, COLUMN));
    for (size_t i = 0; i < COUNT_OF(exceptions); i++) {
        if ((!exceptions[i].table || strcmp(table, exceptions[i].table) == 0) &&
            strcmp(name, exceptions[i].column) == 0)
            return (struct column_plan){name, exceptions[i].role,
                                        merge_plan_space(plan, exceptions[i].space)};
    }
    if (target && !starts_with(target, "enum_"))
        return (struct column_plan){name, COLUMN_REFERENCE, merge_plan_space(plan, target)};
    if (sqlite3_column_int(row, IS_ID))
        return (struct column_plan){name, COLUMN_NEW_ID, merge_plan_space(plan, table)};
    return (struct column_plan){name, COLUMN_AS_IS, NULL};
}

static struct error *write_statements(sqlite3 *db, struct table_plan *table)
{
    const char *verb = "INSERT", *condition = "true";
    for (size_t i = 0; i < COUNT_OF(manners); i++) {
        if (strcmp(table->name, manners[i].table) == 0) {
            verb = manners[i].verb;
            condition = manners[i].condition;
        }
    }
    AUTO_FREE char *names = mem_printf("[%s]", table->columns.items[0].name);
    AUTO_FREE char *marks = mem_strdup("?");
    for (size_t i = 1; i < table->columns.count; i++) {
        AUTO_FREE char *names_before = names;
        AUTO_FREE char *marks_before = marks;
        names = mem_printf("%s, [%s]", names_before, table->columns.items[i].name);
        marks = mem_printf("%s, ?", marks_before);
    }
    table->select =
        mem_printf("SELECT %s FROM [%s] NOT INDEXED WHERE %s", names, table->name, condition);
    if (strcmp(table->name, "callsite_total") == 0)
        return sql_prepare(db, import_merge_callsite_count_sql, &table->insert);
    if (strcmp(table->name, "thread_total") == 0)
        return sql_prepare(db, import_merge_thread_count_sql, &table->insert);
    AUTO_FREE char *insert = mem_printf("%s INTO [%s] VALUES (%s)", verb, table->name, marks);
    return sql_prepare(db, insert, &table->insert);
}

struct error *merge_plan_make(sqlite3 *db, struct merge_plan *plan)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(db, import_merge_columns_sql, &row));
    while (sql_next_row(row, &error)) {
        const char *table = sql_column_text(row, 0);
        if (plan->tables.count == 0 || strcmp(vector_last(&plan->tables).name, table) != 0)
            vector_push(&plan->tables, {.name = arena_strdup(&plan->arena, table)});
        vector_push(&vector_last(&plan->tables).columns, plan_column(plan, row));
    }
    TRY(error);
    VECTOR_EACH (table, &plan->tables)
        TRY(write_statements(db, table));
    return NULL;
}

void merge_plan_free(struct merge_plan *plan)
{
    VECTOR_EACH (table, &plan->tables) {
        vector_free(&table->columns);
        free(table->select);
        sqlite3_finalize(table->insert);
    }
    VECTOR_EACH (space, &plan->spaces) {
        map_free(&(*space)->matches);
        free(*space);
    }
    vector_free(&plan->tables);
    vector_free(&plan->spaces);
    interner_free(&plan->space_names);
    arena_free(&plan->arena);
}

struct table_plan *merge_plan_table(const struct merge_plan *plan, const char *name)
{
    struct table_plan *table = plan->tables.items;
    while (strcmp(table->name, name) != 0)
        table++;
    return table;
}

int table_plan_column(const struct table_plan *table, const char *name)
{
    int place = 0;
    while (strcmp(table->columns.items[place].name, name) != 0)
        place++;
    return place;
}
