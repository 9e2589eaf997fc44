/* profile_type = 'perf': each perf_sample counts 1. */
#include "analysis/flamegraph/graph.h"

#include "analysis/resources.h"

#include <errno.h>

struct process_set {
    struct map members;
    int64_t least, most;
};

static void process_set_free(struct process_set *set)
{
    map_free(&set->members);
}

static void add_process(struct process_set *set, int64_t upid)
{
    map_insert(&set->members, (uint64_t)upid, NULL);
    set->least = LEAST(set->least, upid);
    set->most = GREATEST(set->most, upid);
}

static struct error *parse_group(const char *group, struct process_set *set)
{
    for (const char *at = group + strspn(group, ", "); *at; at += strspn(at, ", ")) {
        char *end;
        errno = 0;
        add_process(set, strtoll(at, &end, 10));
        if (end == at || errno)
            return error_new("upid_group is '%s', not a list such as '1,2'", group);
        at = end;
    }
    return NULL;
}

struct error *flame_build_perf(sqlite3 *db, const struct callsites *callsites,
                               const struct flame_arguments *arguments, flame_nodes *nodes)
{
    if (arguments->has_ts_equal)
        return error_new("profile_type 'perf' takes ts with <, <=, > or >=, not with =");
    AUTO(process_set_free) struct process_set processes = {.least = INT64_MAX, .most = INT64_MIN};
    if (arguments->has_upid)
        add_process(&processes, arguments->upid);
    else
        TRY(parse_group(arguments->upid_group, &processes));

    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    TRY(sql_prepare(db, analysis_perf_samples_sql, &row));
    sqlite3_bind_int64(row, 1, arguments->first_ts);
    sqlite3_bind_int64(row, 2, arguments->last_ts);
    sqlite3_bind_int64(row, 3, processes.least);
    sqlite3_bind_int64(row, 4, processes.most);
    /* A node without samples of its own gets a time that meets the query's conditions. */
    int64_t usual_ts = arguments->first_ts > INT64_MIN ? arguments->first_ts : arguments->last_ts;
    AUTO_FREE uint32_t *leaves = NULL;
    struct error *error;
    while (sql_next_row(row, &error)) {
        if (!map_find(&processes.members, (uint64_t)sqlite3_column_int64(row, 2)))
            continue;
        uint32_t callsite;
        TRY(column_optional_id(row, 0, "callsite", callsites_count(callsites) - 1, &callsite));
        if (callsite == ID_NONE)
            continue;
        /* As in Perfetto, without any sample that has a stack there are no nodes. */
        if (!leaves)
            TRY(flame_nodes_of_stacks(callsites, usual_ts, nodes, &leaves));
        struct flame_node *node = &nodes->items[leaves[callsite]];
        node->own[FLAME_COUNT]++;
        node->own[FLAME_SIZE]++;
        node->ts = sqlite3_column_int64(row, 1);
    }
    return error;
}
