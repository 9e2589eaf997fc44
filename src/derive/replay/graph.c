#include "derive/replay/graph.h"

#include <math.h>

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

static double step_until(const struct job_graph *graph, const struct node *last, int64_t time)
{
    const struct job_rank *rank = &graph->ranks.items[last->rank];
    return (double)GREATEST(time - rank->start, 0) / (double)GREATEST(rank->steps, 1);
}

struct job_outcome job_measure(const struct job_graph *graph, uint32_t only_rank)
{
    struct job_outcome outcome = {NO_ID, NO_ID, 0};
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        const struct node *node = &graph->nodes.items[i];
        if (!node->ends_job || (only_rank != NO_ID && node->rank != only_rank))
            continue;
        double step_ns = step_until(graph, node, node->ts);
        if (step_ns >= outcome.step_ns)
            outcome = (struct job_outcome){node->rank, i, step_ns};
    }
    return outcome;
}

static int64_t lag_at(int64_t lag, int64_t goal, int percent)
{
    return goal == lag ? lag : lag - llround(((double)lag - (double)goal) * percent / 100);
}

/* A walk mostly waits for memory, so one serves all the percentages. */
void job_replay(const struct job_graph *graph, const int64_t *goals, const int *percents,
                size_t count, double *step_ns)
{
    AUTO_FREE int64_t *times = mem_dense(mem_alloc(graph->nodes.count, count * sizeof *times));
    memset(step_ns, 0, count * sizeof *step_ns);
    VECTOR_EACH (id, &graph->order) {
        const struct node *node = &graph->nodes.items[*id];
        uint32_t first = node->first_edge, end = edges_end(graph, *id);
        for (size_t run = 0; run < count; run++) {
            int64_t time = first == end ? node->ts : -REPLAY_LATEST;
            for (uint32_t i = first; i < end; i++) {
                const struct edge *edge = &graph->edges.items[i];
                int64_t lag = lag_at(edge->lag, goals[i], percents[run]);
                time = GREATEST(time, times[edge->from * count + run] + lag);
            }
            time = times[*id * count + run] = LEAST(time, REPLAY_LATEST);
            if (node->ends_job)
                step_ns[run] = fmax(step_ns[run], step_until(graph, node, time));
        }
    }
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
