/* Each thread as a chain through the starts and ends of its calls. */
#include "base/text.h"
#include "derive/replay/builder.h"
#include "derive/resources.h"

/* A shorter while between operators is the thread's own work, whatever other threads did. */
#define LEAST_PAUSE (100 * MICROSECOND)

static bool is_marker(enum call_role role)
{
    return role == ROLE_ANNOTATION || role == ROLE_MARKER;
}

static const struct call *innermost_call(const struct builder *builder,
                                         const struct host_thread *thread)
{
    return thread->open.count ? &builder->calls.items[vector_last(&thread->open).call] : NULL;
}

static void add_pause(struct builder *builder, uint32_t thread, uint32_t start, uint32_t end)
{
    struct pause pause = {builder->threads.items[thread].rank,
                          thread,
                          start,
                          end,
                          start == NO_ID ? INT64_MIN : node_ts(builder, start),
                          end == NO_ID ? INT64_MAX : node_ts(builder, end)};
    if (start == NO_ID || end == NO_ID || pause.end_ts - pause.start_ts >= LEAST_PAUSE)
        vector_push(&builder->pauses, pause);
}

/* The time since the thread's last node belongs to its innermost call. */
static uint32_t advance(struct builder *builder, uint32_t place, int64_t ts)
{
    struct host_thread *thread = &builder->threads.items[place];
    uint32_t before = thread->last_node;
    if (before != NO_ID)
        ts = GREATEST(ts, node_ts(builder, before));
    uint32_t node = thread->last_node = builder_node(builder, thread->rank, ts);
    const struct call *call = innermost_call(builder, thread);
    if (!call || is_marker(call->role))
        add_pause(builder, place, before, node);
    if (before == NO_ID)
        return node;
    enum activity_kind kind = call && call->role == ROLE_RUNTIME ? ACTIVITY_RUNTIME : ACTIVITY_HOST;
    builder->thread_edges.items[node] = (uint32_t)builder->graph->edges.count;
    builder_edge(
        builder, before, node,
        builder_activity(builder, kind, call ? call->name : NO_ID, call ? call->scope : NO_ID),
        call ? call->span_id : NO_NUMBER);
    return node;
}

static void close_calls(struct builder *builder, uint32_t place, int64_t until)
{
    struct host_thread *thread = &builder->threads.items[place];
    while (thread->open.count > 0 && vector_last(&thread->open).end <= until) {
        struct open_call open = vector_last(&thread->open);
        builder->calls.items[open.call].end = advance(builder, place, open.end);
        thread->open.count--;
    }
}

static void open_call(struct builder *builder, struct call call, int64_t start, int64_t end)
{
    struct host_thread *thread = &builder->threads.items[call.thread];
    close_calls(builder, call.thread, start);
    call.start = advance(builder, call.thread, start);
    const struct call *outer = innermost_call(builder, thread);
    call.scope = outer ? outer->scope : NO_ID;
    if (call.name != NO_ID && (call.role == ROLE_OPERATOR || is_marker(call.role)))
        call.scope = builder_scope(builder, call.scope, call.name);
    /* One that outlasts the call around it is cut, so that the chain never runs backwards. */
    vector_push(&thread->open, {(uint32_t)builder->calls.count,
                                outer ? LEAST(end, vector_last(&thread->open).end) : end});
    vector_push(&builder->calls, call);
}

static uint32_t find_thread(struct builder *builder, struct map *places, int64_t id, uint32_t rank)
{
    bool is_new;
    union map_value *place = map_insert(places, map_pair(rank, (uint32_t)id), &is_new);
    if (is_new) {
        place->number = (int64_t)builder->threads.count;
        vector_push(&builder->threads, {.rank = rank, .last_node = NO_ID});
    }
    return (uint32_t)place->number;
}

struct error *hosts_load(struct builder *builder)
{
    AUTO(map_free) struct map places = {0};
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(builder->db, derive_replay_calls_sql, &row));
    while (sql_next_row(row, &error)) {
        uint32_t rank;
        int64_t start, end;
        if (!builder_times(builder, row, 0, &rank, &start, &end) ||
            start < builder->graph->ranks.items[rank].start ||
            start >= builder->graph->ranks.items[rank].end)
            continue;
        struct call call = {.span_id = sqlite3_column_int64(row, 3),
                            .thread =
                                find_thread(builder, &places, sqlite3_column_int64(row, 4), rank),
                            .role = (enum call_role)sqlite3_column_int(row, 5),
                            .correlation = sql_column_number(row, 6),
                            .name = NO_ID,
                            .own_task = NO_ID};
        /* Each step has a name of its own, which would set equal work apart. */
        if (sqlite3_column_int(row, 8)) {
            builder->threads.items[call.thread].runs_steps = true;
            call.role = ROLE_ANNOTATION;
        } else {
            TRY(builder_name(builder, row, 7, &call.name));
        }
        /* Starting and stopping MPI are no part of the job. */
        open_call(builder, call,
                  name_has_trait(builder, call.name, CALL_STARTS_RUNTIME) ? end : start,
                  name_has_trait(builder, call.name, CALL_STOPS_RUNTIME) ? start : end);
    }
    for (uint32_t place = 0; place < builder->threads.count; place++) {
        close_calls(builder, place, INT64_MAX);
        add_pause(builder, place, builder->threads.items[place].last_node, NO_ID);
    }
    return error;
}

static int compare_span(const void *span_id, const void *call)
{
    return COMPARE(*(const int64_t *)span_id, ((const struct call *)call)->span_id);
}

struct call *hosts_find_call(const struct builder *builder, int64_t span_id)
{
    if (builder->calls.count == 0)
        return NULL;
    return bsearch(&span_id, builder->calls.items, builder->calls.count, sizeof(struct call),
                   compare_span);
}

void hosts_mark_wait(struct builder *builder, uint32_t node, enum activity_kind kind)
{
    uint32_t place = builder->thread_edges.items[node];
    if (place == NO_ID)
        return;
    struct edge *edge = &builder->graph->edges.items[place];
    struct activity before = *edge_activity(builder->graph, edge);
    edge->activity = builder_activity(builder, kind, before.name, before.scope);
}
