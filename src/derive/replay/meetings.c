#include "derive/replay/builder.h"
#include "derive/resources.h"

/* One node for each collective, at the time when its last rank came. */
static void add_arrivals(struct builder *builder, struct map *nodes)
{
    VECTOR_EACH (task, &builder->tasks) {
        if (task->meeting == NO_NUMBER)
            continue;
        bool is_new;
        struct node start = builder->graph->nodes.items[task->start];
        union map_value *place = map_insert(nodes, (uint64_t)task->meeting, &is_new);
        if (is_new)
            place->number = builder_node(builder, start.rank, start.ts);
        struct node *meeting = &builder->graph->nodes.items[place->number];
        if (start.ts > meeting->ts)
            *meeting = (struct node){.ts = start.ts, .rank = start.rank};
    }
}

/* By span: how long after its start the last rank without a trace was heard from. */
static struct error *load_untraced_waits(sqlite3 *db, struct map *waits)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(db, derive_untraced_arrivals_sql, &row));
    while (sql_next_row(row, &error)) {
        int64_t *wait = &map_insert(waits, (uint64_t)sqlite3_column_int64(row, 0), NULL)->number;
        *wait = GREATEST(*wait, (int64_t)sqlite3_column_int64(row, 1));
    }
    return error;
}

/* Returns the node at which those ranks had come too. */
static uint32_t wait_for_untraced(struct builder *builder, const struct task *task, uint32_t from,
                                  int64_t wait)
{
    int64_t start = node_ts(builder, task->start);
    int64_t ts = start + LEAST(GREATEST(wait, 0), node_ts(builder, task->end) - start);
    if (ts <= node_ts(builder, from))
        return from;
    uint32_t arrival = builder_node(builder, node_rank(builder, task->start), ts);
    builder_wait(builder, from, arrival, ACTIVITY_UNTRACED_RANK, task->activity, task->span_id);
    return arrival;
}

struct error *meetings_add(struct builder *builder)
{
    struct job_graph *graph = builder->graph;
    AUTO(map_free) struct map nodes = {0};
    AUTO(map_free) struct map untraced_waits = {0};
    TRY(load_untraced_waits(builder->db, &untraced_waits));
    add_arrivals(builder, &nodes);
    VECTOR_EACH (task, &builder->tasks) {
        uint32_t from = task->start;
        const union map_value *place = map_find(&nodes, (uint64_t)task->meeting);
        const union map_value *wait = map_find(&untraced_waits, (uint64_t)task->span_id);
        if (place) {
            uint32_t meeting = (uint32_t)place->number;
            builder_wait(builder, task->start, meeting, ACTIVITY_IDLE, task->activity,
                         task->span_id);
            /* A rank that left before the last one came, as a sender may, did not wait for it. */
            if (node_ts(builder, task->end) + CLOCK_TOLERANCE >= node_ts(builder, meeting))
                from = meeting;
        } else if (!wait &&
                   graph->activities.items[task->activity].kind == ACTIVITY_COMMUNICATION) {
            graph->lone_collectives++;
        }
        if (wait)
            from = wait_for_untraced(builder, task, from, wait->number);
        builder_edge(builder, from, task->end, task->activity, task->span_id);
    }
    return NULL;
}
