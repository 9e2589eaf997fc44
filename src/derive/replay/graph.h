/* A job as moments and what each had to wait for, so that it can be run again at other speeds. A
 * moment happens as soon as every edge into it allows; one with no edge keeps its time. */
#pragma once

#include "base/interner.h"
#include "store/sql.h"
#include "store/value.h"

/* Times are counted from the profile's start, and rows further from it than this are left out. */
#define REPLAY_LATEST (INT64_C(1) << 61)

enum activity_kind {
    ACTIVITY_HOST, /* an operator's own time, or code that no span names */
    ACTIVITY_RUNTIME,
    ACTIVITY_KERNEL,
    ACTIVITY_MEMORY,
    ACTIVITY_COMMUNICATION,
    /* From here on they are waits, of which only a usual latency stays when the cause is gone. */
    FIRST_WAIT,
    ACTIVITY_LAUNCH = FIRST_WAIT,
    ACTIVITY_STREAM,
    ACTIVITY_DEPENDENCY,
    ACTIVITY_SYNCHRONISATION,
    ACTIVITY_QUEUE,
    ACTIVITY_IDLE, /* of a thread or a rank that waits for another */
    /* Waits for what the profile lacks, which keep their time. */
    ACTIVITY_UNTRACED_WORK,
    ACTIVITY_UNTRACED_RANK,
    ACTIVITY_KINDS,
};

extern const char *const activity_kind_names[ACTIVITY_KINDS];

/* Equal on all ranks. Names are numbers in `graph.names`; a name or scope may be NO_ID. */
struct activity {
    uint32_t kind, name, scope;
};

/* An operator or marker, inside others. A parent comes before its children. */
struct scope {
    uint32_t parent, name;
};

struct node {
    int64_t ts;          /* as measured, on the aligned clock, from `graph.origin` */
    uint32_t rank;       /* an index into `graph.ranks` */
    uint32_t first_edge; /* of those into it, which lie together */
    /* From 1, where a rank that passes messages ends a stretch of computing: the collectives of the
     * whole job part its run into phases. */
    uint32_t phase;
    bool ends_job; /* its rank is not done before it */
};

struct edge {
    uint32_t from, to, activity;
    int64_t lag;
    int64_t span_id; /* NO_NUMBER if there is none */
};

/* A source. */
struct job_rank {
    int64_t number; /* NO_NUMBER if unknown */
    int64_t clock_offset;
    int64_t start, end; /* of the steps that are replayed */
    int64_t steps;      /* 0 if it has none, and is replayed whole */
    bool has_work, passes_messages;
};

struct job_graph {
    VECTOR(struct job_rank) ranks; /* by source */
    VECTOR(struct node) nodes;
    VECTOR(struct edge) edges;
    VECTOR(uint32_t) order; /* each node after all that it waits for */
    VECTOR(struct activity) activities;
    VECTOR(struct scope) scopes;
    struct interner names;
    int64_t origin;
    int64_t inferred_edges, broken_cycles, lone_collectives;
};

/* Of the steps from `first_step` to `last_step`. It has no nodes if no device worked in them. */
MUST_CHECK struct error *job_graph_load(sqlite3 *db, int64_t first_step, int64_t last_step,
                                        struct job_graph *graph);
void job_graph_free(struct job_graph *graph);

/* "" for NO_ID. */
const char *job_graph_name(const struct job_graph *graph, uint32_t name);

static inline const struct activity *edge_activity(const struct job_graph *graph,
                                                   const struct edge *edge)
{
    return &graph->activities.items[edge->activity];
}

/* Just past the last edge into the node. */
static inline uint32_t edges_end(const struct job_graph *graph, uint32_t node)
{
    return node + 1 < graph->nodes.count ? graph->nodes.items[node + 1].first_edge
                                         : (uint32_t)graph->edges.count;
}

/* The rank that takes longest for a step. */
struct job_outcome {
    uint32_t rank, last_node;
    double step_ns;
};

/* The time of a step for each of `percents`, at which every edge's lag has gone that part of the
 * way to its goal. `goals` are by edge. */
void job_replay(const struct job_graph *graph, const int64_t *goals, const int *percents,
                size_t count, double *step_ns);
/* From the measured times. `only_rank` may be NO_ID. */
struct job_outcome job_measure(const struct job_graph *graph, uint32_t only_rank);

struct segment {
    const struct edge *edge;
    uint32_t rank;
    int64_t ts, dur;
};

typedef VECTOR(struct segment) segment_list;

/* The chain of edges that made the outcome take its measured time, from the earliest. */
segment_list job_critical_path(const struct job_graph *graph, struct job_outcome outcome);
