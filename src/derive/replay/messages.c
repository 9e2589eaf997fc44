/* Ranks whose hosts communicate themselves, as with MPI. A call that waits for messages or
 * collectives idles until all that they need have been posted, and only the rest is communication.
 */
#include "derive/operation.h"
#include "derive/replay/builder.h"
#include "derive/resources.h"

/* No library makes a smaller send wait for its receive, and all make a larger one. */
enum { ALWAYS_EAGER_BYTES = 256, NEVER_EAGER_BYTES = 64 << 10 };

struct message {
    int64_t span_id, meeting, bytes;
    int64_t posted_ts;
    uint32_t post;   /* a node */
    uint32_t waiter; /* a call, or NO_ID */
    uint32_t name;
    enum operation operation;
    bool is_root;
};

struct exchange {
    struct builder *builder;
    VECTOR(struct message) messages;
    struct map calls; /* by rank and start */
    uint32_t *ready;  /* by call: the node at which it had all that it waited for, or NO_ID */
    bool *ends_phase; /* by call */
    size_t ranks;     /* that have messages */
};

static void exchange_free(struct exchange *exchange)
{
    vector_free(&exchange->messages);
    map_free(&exchange->calls);
    free(exchange->ready);
    free(exchange->ends_phase);
}

static uint64_t start_key(uint32_t rank, int64_t ts)
{
    return (uint64_t)ts + rank * UINT64_C(0x9e3779b97f4a7c15);
}

static void index_calls(struct exchange *exchange)
{
    const struct builder *builder = exchange->builder;
    exchange->ready = mem_alloc(builder->calls.count, sizeof *exchange->ready);
    exchange->ends_phase = mem_alloc(builder->calls.count, sizeof *exchange->ends_phase);
    for (uint32_t i = 0; i < builder->calls.count; i++) {
        const struct call *call = &builder->calls.items[i];
        uint64_t key = start_key(node_rank(builder, call->start), node_ts(builder, call->start));
        exchange->ready[i] = NO_ID;
        if (call->role == ROLE_RUNTIME)
            map_insert(&exchange->calls, key, NULL)->number = i;
    }
}

static struct error *add_message(struct exchange *exchange, sqlite3_stmt *row)
{
    enum { SPAN = 3, LAUNCH, NAME, OPERATION, MEETING, BYTES, IS_ROOT };
    struct builder *builder = exchange->builder;
    const struct call *launch = hosts_find_call(builder, sql_column_number(row, LAUNCH));
    uint32_t rank, operation;
    int64_t wait_ts, unused;
    if (!launch || !builder_times(builder, row, 0, &rank, &wait_ts, &unused))
        return NULL;
    if (!exchange->ready)
        index_calls(exchange);
    const union map_value *waiter = map_find(&exchange->calls, start_key(rank, wait_ts));
    struct message message = {.span_id = sqlite3_column_int64(row, SPAN),
                              .meeting = sql_column_number(row, MEETING),
                              .bytes = sqlite3_column_int64(row, BYTES),
                              .posted_ts = node_ts(builder, launch->start),
                              .post = launch->start,
                              .waiter = waiter ? (uint32_t)waiter->number : NO_ID,
                              .is_root = sqlite3_column_int(row, IS_ROOT)};
    TRY(builder_name(builder, row, NAME, &message.name));
    TRY(builder_name(builder, row, OPERATION, &operation));
    message.operation = operation_of(job_graph_name(builder->graph, operation));
    vector_push(&exchange->messages, message);

    struct job_rank *own = &builder->graph->ranks.items[rank];
    exchange->ranks += !own->passes_messages;
    own->has_work = own->passes_messages = true;
    builder->threads.items[launch->thread].issues_work = true;
    return NULL;
}

static void wait_for(struct exchange *exchange, const struct message *message, uint32_t cause)
{
    struct builder *builder = exchange->builder;
    struct call *call = &builder->calls.items[message->waiter];
    uint32_t activity = builder_activity(builder, ACTIVITY_IDLE, call->name, call->scope);
    uint32_t *ready = &exchange->ready[message->waiter];
    if (*ready == NO_ID) {
        *ready =
            builder_node(builder, node_rank(builder, call->start), node_ts(builder, call->start));
        builder_edge(builder, call->start, *ready, activity, call->span_id);
    }
    if (cause == NO_ID || cause == message->post)
        return;
    struct node *node = &builder->graph->nodes.items[*ready];
    node->ts = GREATEST(node->ts, node_ts(builder, cause));
    builder_edge(builder, cause, *ready, activity, message->span_id);
}

/* The parts of a meeting, in order of posting. */
struct gathering {
    const struct message *parts;
    size_t count;
    uint32_t all_posted, root_posted; /* nodes; the second may be NO_ID */
};

static bool needs_all(const struct builder *builder, const struct message *message)
{
    switch (message->operation) {
    case OPERATION_SEND:
        return message->bytes > NEVER_EAGER_BYTES ||
               name_has_trait(builder, message->name, CALL_AWAITS_RECEIVER);
    case OPERATION_REDUCE:
    case OPERATION_GATHER:
        return message->is_root;
    default:
        return operation_ends_together(message->operation);
    }
}

/* The last part that was posted while the call was waiting, which may be why it was. */
static uint32_t seen_cause(const struct gathering *gathering, int64_t start, int64_t end)
{
    size_t low = BISECT(i, 0, gathering->count, gathering->parts[i].posted_ts <= end);
    return low > 0 && gathering->parts[low - 1].posted_ts > start ? gathering->parts[low - 1].post
                                                                  : NO_ID;
}

static void add_causes(struct exchange *exchange, const struct gathering *gathering,
                       const struct message *message)
{
    const struct builder *builder = exchange->builder;
    const struct call *call = &builder->calls.items[message->waiter];
    int64_t start = node_ts(builder, call->start), end = node_ts(builder, call->end);
    enum operation operation = message->operation;
    if (operation_must_wait(operation, message->bytes) ||
        (needs_all(builder, message) &&
         node_ts(builder, gathering->all_posted) <= end + CLOCK_TOLERANCE)) {
        wait_for(exchange, message, gathering->all_posted);
        exchange->ends_phase[message->waiter] |=
            operation_ends_together(operation) && gathering->count == exchange->ranks;
        return;
    }
    bool is_eager = operation == OPERATION_SEND && message->bytes <= ALWAYS_EAGER_BYTES;
    wait_for(exchange, message, is_eager ? NO_ID : seen_cause(gathering, start, end));
    if ((operation == OPERATION_BROADCAST || operation == OPERATION_SCATTER) &&
        gathering->root_posted != NO_ID &&
        node_ts(builder, gathering->root_posted) <= end + CLOCK_TOLERANCE)
        wait_for(exchange, message, gathering->root_posted);
}

static void hold_meeting(struct exchange *exchange, const struct message *parts, size_t count)
{
    struct builder *builder = exchange->builder;
    const struct message *last = &parts[count - 1];
    struct gathering gathering = {parts, count, last->post, NO_ID};
    if (count > 1)
        gathering.all_posted =
            builder_node(builder, node_rank(builder, last->post), last->posted_ts);
    for (const struct message *part = parts; part <= last; part++) {
        if (count > 1)
            builder_edge(builder, part->post, gathering.all_posted,
                         builder_activity(builder, ACTIVITY_IDLE, part->name, NO_ID),
                         part->span_id);
        if (part->is_root)
            gathering.root_posted = part->post;
    }
    builder->graph->lone_collectives += count == 1;
    for (const struct message *part = parts; part <= last; part++) {
        if (part->waiter != NO_ID)
            add_causes(exchange, &gathering, part);
    }
}

static int compare_messages(const void *left, const void *right)
{
    const struct message *a = left, *b = right;
    return a->meeting != b->meeting ? COMPARE(a->meeting, b->meeting)
                                    : COMPARE(a->posted_ts, b->posted_ts);
}

static void hold_meetings(struct exchange *exchange)
{
    struct job_graph *graph = exchange->builder->graph;
    size_t first_edge = graph->edges.count;
    vector_sort(&exchange->messages, compare_messages);
    const struct message *messages = exchange->messages.items;
    for (size_t first = 0, end = 1; first < exchange->messages.count; first = end++) {
        while (end < exchange->messages.count && messages[first].meeting != NO_NUMBER &&
               messages[end].meeting == messages[first].meeting)
            end++;
        hold_meeting(exchange, messages + first, end - first);
    }
    /* A node moved on with each later cause. */
    for (size_t i = first_edge; i < graph->edges.count; i++) {
        struct edge *edge = &graph->edges.items[i];
        edge->lag = graph->nodes.items[edge->to].ts - graph->nodes.items[edge->from].ts;
    }
}

/* No span names what such a rank computes, so it is named after the call that it leads to. */
static void name_computing(struct builder *builder, const struct call *call, uint32_t phase,
                           struct map *names)
{
    struct job_graph *graph = builder->graph;
    uint32_t place = builder->thread_edges.items[call->start];
    if (place == NO_ID)
        return;
    struct activity before = *edge_activity(graph, &graph->edges.items[place]);
    if (before.kind != ACTIVITY_HOST || before.name != NO_ID)
        return;
    bool is_new;
    union map_value *name = map_insert(names, call->name, &is_new);
    if (is_new) {
        AUTO_FREE char *text = mem_printf("before %s", job_graph_name(graph, call->name));
        name->number = builder_add_name(builder, text);
    }
    graph->edges.items[place].activity =
        builder_activity(builder, ACTIVITY_HOST, (uint32_t)name->number, before.scope);
    graph->nodes.items[call->start].phase = phase;
}

static void finish_calls(const struct exchange *exchange)
{
    struct builder *builder = exchange->builder;
    AUTO(map_free) struct map names = {0};
    AUTO_FREE uint32_t *phases = mem_alloc(builder->graph->ranks.count, sizeof *phases);
    for (uint32_t i = 0; i < builder->calls.count; i++) {
        struct call *call = &builder->calls.items[i];
        uint32_t rank = node_rank(builder, call->start);
        if (builder->graph->ranks.items[rank].passes_messages)
            name_computing(builder, call, phases[rank] + 1, &names);
        phases[rank] += exchange->ends_phase[i];
        if (exchange->ready[i] == NO_ID)
            continue;
        call->has_known_wait = true;
        hosts_mark_wait(builder, call->end, ACTIVITY_IDLE);
        builder_edge(builder, exchange->ready[i], call->end,
                     builder_activity(builder, ACTIVITY_COMMUNICATION, call->name, call->scope),
                     call->span_id);
    }
}

struct error *messages_add(struct builder *builder)
{
    AUTO(exchange_free) struct exchange exchange = {.builder = builder};
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(builder->db, derive_replay_messages_sql, &row));
    while (sql_next_row(row, &error))
        TRY(add_message(&exchange, row));
    if (error || exchange.messages.count == 0)
        return error;
    builder->has_messages = true;
    hold_meetings(&exchange);
    finish_calls(&exchange);
    return NULL;
}
