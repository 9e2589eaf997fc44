#include "derive/replay/graph.h"

const char *const activity_kind_names[ACTIVITY_KINDS] = {
    [ACTIVITY_HOST] = "host",
    [ACTIVITY_RUNTIME] = "runtime call",
    [ACTIVITY_KERNEL] = "kernel",
    [ACTIVITY_MEMORY] = "copy",
    [ACTIVITY_COMMUNICATION] = "communication",
    [ACTIVITY_LAUNCH] = "launch latency",
    [ACTIVITY_STREAM] = "between tasks",
    [ACTIVITY_DEPENDENCY] = "between streams",
    [ACTIVITY_SYNCHRONISATION] = "synchronisation",
    [ACTIVITY_QUEUE] = "queue",
    [ACTIVITY_IDLE] = "idle",
    [ACTIVITY_UNTRACED_WORK] = "untraced work",
    [ACTIVITY_UNTRACED_RANK] = "untraced rank",
};

void job_graph_free(struct job_graph *graph)
{
    vector_free(&graph->ranks);
    vector_free(&graph->nodes);
    vector_free(&graph->edges);
    vector_free(&graph->order);
    vector_free(&graph->activities);
    vector_free(&graph->scopes);
    interner_free(&graph->names);
}

const char *job_graph_name(const struct job_graph *graph, uint32_t name)
{
    return name == NO_ID ? "" : interned_text(&graph->names, name);
}

const struct activity *edge_activity(const struct job_graph *graph, const struct edge *edge)
{
    return &graph->activities.items[edge->activity];
}

uint32_t edges_end(const struct job_graph *graph, uint32_t node)
{
    return node + 1 < graph->nodes.count ? graph->nodes.items[node + 1].first_edge
                                         : (uint32_t)graph->edges.count;
}

/* Without `times`, by the measured ones. */
static struct job_outcome outcome_of(const struct job_graph *graph, const int64_t *times,
                                     uint32_t only_rank)
{
    struct job_outcome outcome = {NO_ID, NO_ID, 0};
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        const struct node *node = &graph->nodes.items[i];
        if (!node->ends_job || (only_rank != NO_ID && node->rank != only_rank))
            continue;
        const struct job_rank *rank = &graph->ranks.items[node->rank];
        int64_t elapsed = GREATEST((times ? times[i] : node->ts) - rank->start, 0);
        double step_ns = (double)elapsed / (double)GREATEST(rank->steps, 1);
        if (step_ns >= outcome.step_ns)
            outcome = (struct job_outcome){node->rank, i, step_ns};
    }
    return outcome;
}

struct job_outcome job_measure(const struct job_graph *graph, uint32_t only_rank)
{
    return outcome_of(graph, NULL, only_rank);
}

struct job_outcome job_replay(const struct job_graph *graph, const int64_t *lags,
                              uint32_t only_rank)
{
    AUTO_FREE int64_t *times = mem_alloc(graph->nodes.count + 1, sizeof *times);
    VECTOR_EACH (node, &graph->order) {
        uint32_t first = graph->nodes.items[*node].first_edge, end = edges_end(graph, *node);
        int64_t time = first == end ? graph->nodes.items[*node].ts : -REPLAY_LATEST;
        for (uint32_t i = first; i < end; i++) {
            const struct edge *edge = &graph->edges.items[i];
            time = GREATEST(time, times[edge->from] + (lags ? lags[i] : edge->lag));
        }
        times[*node] = LEAST(time, REPLAY_LATEST);
    }
    return outcome_of(graph, times, only_rank);
}

/* Of the edges that left no slack, the one whose cause came last. */
static const struct edge *binding_edge(const struct job_graph *graph, uint32_t node)
{
    const struct node *nodes = graph->nodes.items;
    const struct edge *binding = NULL;
    for (uint32_t i = nodes[node].first_edge; i < edges_end(graph, node); i++) {
        const struct edge *edge = &graph->edges.items[i];
        if (nodes[edge->from].ts + edge->lag == nodes[node].ts &&
            (!binding || edge->lag < binding->lag))
            binding = edge;
    }
    return binding;
}

segment_list job_critical_path(const struct job_graph *graph, struct job_outcome outcome)
{
    segment_list path = {0};
    if (outcome.last_node == NO_ID)
        return path;
    const struct node *nodes = graph->nodes.items;
    int64_t start = graph->ranks.items[outcome.rank].start, until = nodes[outcome.last_node].ts;
    /* Clocks that disagree give edges that run backwards, so no time is counted twice. */
    for (const struct edge *edge = binding_edge(graph, outcome.last_node); edge && until > start;
         edge = binding_edge(graph, edge->from)) {
        int64_t from = GREATEST(nodes[edge->from].ts, start);
        if (from < until)
            vector_push(&path, {edge, nodes[edge->to].rank, from, until - from});
        until = LEAST(until, from);
    }
    for (size_t i = 0; i < path.count / 2; i++) {
        struct segment later = path.items[i];
        path.items[i] = path.items[path.count - 1 - i];
        path.items[path.count - 1 - i] = later;
    }
    return path;
}
