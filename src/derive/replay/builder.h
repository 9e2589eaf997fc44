/* Making a job's graph from a profile. Internal to this folder. */
#pragma once

#include "derive/replay/graph.h"
#include "derive/runtime_calls.h"
#include "store/devices.h"

struct call {
    int64_t span_id, correlation;
    uint32_t start, end; /* nodes */
    uint32_t thread;     /* an index into `builder.threads` */
    uint32_t name, scope;
    enum call_role role;
    uint32_t own_task; /* the last that it launched, or NO_ID */
    bool has_known_wait;
};

struct open_call {
    uint32_t call;
    int64_t end;
};

struct host_thread {
    uint32_t rank, last_node;
    VECTOR(struct open_call) open;
    bool issues_work, runs_steps, serves_queue;
};

/* A while in which a thread ran no operator. Either node may be NO_ID, at the thread's ends. */
struct pause {
    uint32_t rank, thread, start, end;
    int64_t start_ts, end_ts;
};

struct task {
    int64_t span_id, meeting;
    uint32_t start, end; /* nodes */
    uint32_t stream, activity;
    int64_t issued, launched; /* when the host asked for it, and when its launch returned */
    uint32_t ready;           /* the last node of its known causes, or NO_ID */
    /* Over this and the tasks before it on the stream. */
    int64_t issued_so_far, done_so_far;
    uint32_t last_done; /* the node at `done_so_far` */
};

struct stream {
    int64_t device_id, number;
    VECTOR(uint32_t) tasks;     /* in order of start */
    bool is_busiest;            /* one of its rank's */
    const struct call *awaiter; /* the last call that waited for it, or NULL */
    uint32_t awaited;           /* the node that it waited for */
};

enum { MOST_BUSIEST = 64, MOST_RECENT = 64 };

struct rank_streams {
    size_t first, end; /* in `builder.streams`, in order of their first tasks */
    uint32_t busiest[MOST_BUSIEST];
    size_t busiest_count;
};

struct likely_streams {
    struct stream *items[MOST_BUSIEST + MOST_RECENT];
    size_t count;
};

struct builder {
    sqlite3 *db;
    struct job_graph *graph;
    int64_t first_step, last_step, origin;
    sqlite3_stmt *find_string;
    struct map names;                   /* by the string's id */
    VECTOR(struct runtime_call) traits; /* by name */
    struct interner activities, scopes;

    VECTOR(struct call) calls; /* in order of span */
    VECTOR(struct host_thread) threads;
    VECTOR(struct pause) pauses;
    VECTOR(uint32_t) thread_edges; /* by node: the edge from its thread's node before, or NO_ID */
    VECTOR(struct task) tasks;
    VECTOR(struct stream) streams; /* those of a rank lie together */
    VECTOR(struct rank_streams) rank_streams;
    struct map stream_places; /* by device and number */
    bool has_messages;
};

/* builder.c */

void builder_free(struct builder *builder);
uint32_t builder_add_name(struct builder *builder, const char *text);
/* Of a string's id in a column; NO_ID for NULL. */
MUST_CHECK struct error *builder_name(struct builder *builder, sqlite3_stmt *row, int column,
                                      uint32_t *name);
/* Reads the columns source, ts and dur from `column` on. False for a row that makes no sense. */
bool builder_times(const struct builder *builder, sqlite3_stmt *row, int column, uint32_t *rank,
                   int64_t *start, int64_t *end);
uint32_t builder_scope(struct builder *builder, uint32_t parent, uint32_t name);
uint32_t builder_activity(struct builder *builder, enum activity_kind kind, uint32_t name,
                          uint32_t scope);
uint32_t builder_node(struct builder *builder, uint32_t rank, int64_t ts);
void builder_edge(struct builder *builder, uint32_t from, uint32_t to, uint32_t activity,
                  int64_t span_id);
/* The same for a wait, which is about what `subject` is about. */
void builder_wait(struct builder *builder, uint32_t from, uint32_t to, enum activity_kind kind,
                  uint32_t subject, int64_t span_id);

static inline int64_t node_ts(const struct builder *builder, uint32_t node)
{
    return builder->graph->nodes.items[node].ts;
}

static inline bool name_has_trait(const struct builder *builder, uint32_t name,
                                  enum call_trait trait)
{
    return name != NO_ID && builder->traits.items[name].traits & trait;
}

static inline enum blocking call_blocking(const struct builder *builder, const struct call *call)
{
    int64_t dur = node_ts(builder, call->end) - node_ts(builder, call->start);
    return call->name == NO_ID ? BLOCKS_NEVER : blocking_of(builder->traits.items[call->name], dur);
}

static inline uint32_t node_rank(const struct builder *builder, uint32_t node)
{
    return builder->graph->nodes.items[node].rank;
}

/* hosts.c */

MUST_CHECK struct error *hosts_load(struct builder *builder);
/* NULL if the span is no call of the graph. */
struct call *hosts_find_call(const struct builder *builder, int64_t span_id);
/* Says that the thread did nothing but wait before this node of its own. */
void hosts_mark_wait(struct builder *builder, uint32_t node, enum activity_kind kind);

/* handoffs.c */

MUST_CHECK struct error *handoffs_add(struct builder *builder);

/* streams.c */

MUST_CHECK struct error *streams_load(struct builder *builder);
/* NULL if it ran no task. */
struct stream *streams_find(const struct builder *builder, int64_t device_id, int64_t number);
/* Those that a rank may have waited for at that time. A program may make a stream for each request,
 * so of very many only the busiest and the newest are tried. */
void streams_likely(const struct builder *builder, uint32_t rank, int64_t ts,
                    struct likely_streams *likely);
/* Adds a cause of the task's start. */
void task_wait_for(struct builder *builder, struct task *task, uint32_t cause,
                   enum activity_kind kind);
/* How many of the stream's tasks had been issued by one time, and had been done by another. */
size_t stream_progress(const struct builder *builder, const struct stream *stream,
                       int64_t issued_by, int64_t done_by);
/* The last of those tasks, or NULL. */
const struct task *stream_last_done(const struct builder *builder, const struct stream *stream,
                                    int64_t issued_by, int64_t done_by);

/* dependencies.c */

MUST_CHECK struct error *dependencies_add(struct builder *builder);

/* host_waits.c */

bool call_synchronises(const struct builder *builder, const struct call *call);
/* For the stream's tasks that were issued by then. */
void call_wait_for_stream(struct builder *builder, const struct call *call, struct stream *stream,
                          int64_t issued_by);
void host_waits_infer(struct builder *builder);

/* meetings.c: gives each task its duration, which for a collective starts when all have come. */

MUST_CHECK struct error *meetings_add(struct builder *builder);

/* messages.c */

MUST_CHECK struct error *messages_add(struct builder *builder);

/* finish.c: puts edges and nodes in order, and gives the edges their lags. */

void graph_finish(struct job_graph *graph);
