/* Where one thread of a host waited for another: through a queue, or as the backward pass and the
 * training loop take turns. */
#include "derive/replay/builder.h"
#include "derive/resources.h"

static struct error *add_queues(struct builder *builder)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(builder->db, derive_replay_queues_sql, &row));
    while (sql_next_row(row, &error)) {
        const struct call *put = hosts_find_call(builder, sqlite3_column_int64(row, 0));
        const struct call *take = hosts_find_call(builder, sqlite3_column_int64(row, 1));
        if (!put || !take || put->thread == take->thread)
            continue;
        builder->threads.items[take->thread].serves_queue = true;
        hosts_mark_wait(builder, take->start, ACTIVITY_IDLE);
        builder_edge(builder, put->start, take->start,
                     builder_activity(builder, ACTIVITY_QUEUE, take->name, put->scope),
                     take->span_id);
    }
    return error;
}

static int compare_pauses(const void *left, const void *right)
{
    const struct pause *a = left, *b = right;
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->start_ts, b->start_ts);
}

/* The last pause that began during this one and outlasted it: its thread handed over. */
static const struct pause *find_giver(const struct builder *builder, const struct pause *pause)
{
    enum { MOST_TRIED = 64 };
    const struct pause *pauses = builder->pauses.items;
    const struct pause latest = {.rank = pause->rank, .start_ts = pause->end_ts};
    size_t low = BISECT(i, 0, builder->pauses.count, compare_pauses(&pauses[i], &latest) <= 0);
    for (size_t tried = 0; tried < MOST_TRIED && low-- > 0; tried++) {
        const struct pause *other = &pauses[low];
        if (other->rank != pause->rank || other->start_ts <= pause->start_ts)
            break;
        if (other->thread != pause->thread && other->end_ts > pause->end_ts)
            return other;
    }
    return NULL;
}

static void add_turns(struct builder *builder)
{
    size_t kept = 0;
    VECTOR_EACH (pause, &builder->pauses) {
        const struct host_thread *thread = &builder->threads.items[pause->thread];
        if ((thread->issues_work || thread->runs_steps) && !thread->serves_queue)
            builder->pauses.items[kept++] = *pause;
    }
    builder->pauses.count = kept;
    vector_sort(&builder->pauses, compare_pauses);
    VECTOR_EACH (pause, &builder->pauses) {
        const struct pause *giver = pause->end == NO_ID ? NULL : find_giver(builder, pause);
        if (!giver)
            continue;
        uint32_t own = builder->thread_edges.items[pause->end];
        struct edge edge = {.activity = builder_activity(builder, ACTIVITY_HOST, NO_ID, NO_ID),
                            .span_id = NO_NUMBER};
        if (own != NO_ID)
            edge = builder->graph->edges.items[own];
        hosts_mark_wait(builder, pause->end, ACTIVITY_IDLE);
        builder_edge(builder, giver->start, pause->end, edge.activity, edge.span_id);
        builder->graph->inferred_edges++;
    }
}

struct error *handoffs_add(struct builder *builder)
{
    TRY(add_queues(builder));
    add_turns(builder);
    return NULL;
}
