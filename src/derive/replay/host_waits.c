/* Where the host waited for its devices. */
#include "derive/replay/builder.h"

/* With this many tasks queued, a slow launch waited for room. Drivers hold about a thousand. */
enum { FULL_QUEUE = 256 };

/* A stall of the host is a wait if it is this long, and a stream ran dry in this last part of it.
 */
#define LEAST_STALL (200 * MICROSECOND)
#define LONGEST_WAKING (200 * MICROSECOND)
enum { WAKING_PART = 20 };

bool call_synchronises(const struct builder *builder, const struct call *call)
{
    return call_blocking(builder, call) >= BLOCKS_TO_FREE;
}

/* A call whose cause was over before it began spent its time on something else. */
static void make_call_wait(struct builder *builder, const struct call *call, uint32_t cause)
{
    if (node_ts(builder, cause) > node_ts(builder, call->start))
        hosts_mark_wait(builder, call->end, ACTIVITY_SYNCHRONISATION);
    builder_edge(builder, cause, call->end,
                 builder_activity(builder, ACTIVITY_SYNCHRONISATION, call->name, call->scope),
                 call->span_id);
}

void call_wait_for_stream(struct builder *builder, const struct call *call, struct stream *stream,
                          int64_t issued_by)
{
    int64_t done_by = node_ts(builder, call->end) + CLOCK_TOLERANCE;
    const struct task *cause = stream_last_done(builder, stream, issued_by, done_by);
    if (!cause)
        return;
    const struct call *before = stream->awaiter;
    if (before && before->thread == call->thread && before->end < call->start &&
        stream->awaited == cause->last_done)
        return;
    stream->awaiter = call;
    stream->awaited = cause->last_done;
    make_call_wait(builder, call, cause->last_done);
}

static void infer_for_full_queue(struct builder *builder, const struct call *call)
{
    int64_t start = node_ts(builder, call->start), end = node_ts(builder, call->end);
    const struct stream *stream =
        &builder->streams.items[builder->tasks.items[call->own_task].stream];
    size_t queued = stream_progress(builder, stream, start, INT64_MAX) -
                    stream_progress(builder, stream, start, start);
    const struct task *cause = stream_last_done(builder, stream, start - 1, end);
    if (queued >= FULL_QUEUE && cause && cause->done_so_far > start) {
        make_call_wait(builder, call, cause->last_done);
        builder->graph->inferred_edges++;
    }
}

static void infer_for_call(struct builder *builder, const struct call *call)
{
    int64_t start = node_ts(builder, call->start), end = node_ts(builder, call->end);
    if (call_synchronises(builder, call)) {
        struct likely_streams likely;
        streams_likely(builder, node_rank(builder, call->start), end, &likely);
        VECTOR_EACH (stream, &likely)
            call_wait_for_stream(builder, call, *stream, start);
        return;
    }
    if (call->own_task == NO_ID)
        return;
    const struct task *task = &builder->tasks.items[call->own_task];
    int64_t done = node_ts(builder, task->end);
    bool may_block = call_blocking(builder, call) != BLOCKS_NEVER;
    /* As with CUDA_LAUNCH_BLOCKING. */
    bool holds_task = done <= end && done - node_ts(builder, task->start) > (end - start) / 2;
    if (holds_task || (may_block && done <= end + CLOCK_TOLERANCE))
        make_call_wait(builder, call, task->end);
    else if (end - start >= LEAST_BLOCKED)
        infer_for_full_queue(builder, call);
}

/* The task with which a stream finished, just before `end`, all that was issued before `start`. */
static const struct task *find_waker(const struct builder *builder, uint32_t rank, int64_t start,
                                     int64_t end)
{
    int64_t earliest = end - LEAST((end - start) / WAKING_PART, LONGEST_WAKING);
    const struct task *waker = NULL;
    struct likely_streams likely;
    streams_likely(builder, rank, end, &likely);
    VECTOR_EACH (stream, &likely) {
        size_t done = stream_progress(builder, *stream, start, end);
        if (done == 0)
            continue;
        const struct task *last = &builder->tasks.items[(*stream)->tasks.items[done - 1]];
        const struct task *next = done < (*stream)->tasks.count
                                      ? &builder->tasks.items[(*stream)->tasks.items[done]]
                                      : NULL;
        /* Of a task without a launch, only its start tells that it was issued. */
        bool is_dry = !next || next->issued > start ||
                      (next->issued == -REPLAY_LATEST && node_ts(builder, next->start) > end);
        if (is_dry && last->launched <= start && last->done_so_far >= earliest) {
            waker = last;
            earliest = last->done_so_far;
        }
    }
    return waker;
}

/* The host may wait where no call shows it: it polls, or the trace has only the launches. */
static void infer_for_stall(struct builder *builder, uint32_t node)
{
    uint32_t place = builder->thread_edges.items[node];
    if (place == NO_ID)
        return;
    struct edge stall = builder->graph->edges.items[place];
    if (stall.lag < LEAST_STALL || edge_activity(builder->graph, &stall)->kind >= FIRST_WAIT)
        return;
    const struct task *waker = find_waker(builder, node_rank(builder, node),
                                          node_ts(builder, stall.from), node_ts(builder, node));
    if (!waker)
        return;
    hosts_mark_wait(builder, node, ACTIVITY_SYNCHRONISATION);
    builder_wait(builder, waker->last_done, node, ACTIVITY_SYNCHRONISATION, stall.activity,
                 stall.span_id);
    builder->graph->inferred_edges++;
}

void host_waits_infer(struct builder *builder)
{
    VECTOR_EACH (call, &builder->calls) {
        if (call->role == ROLE_RUNTIME && !call->has_known_wait)
            infer_for_call(builder, call);
    }
    VECTOR_EACH (call, &builder->calls) {
        infer_for_stall(builder, call->start);
        infer_for_stall(builder, call->end);
    }
}
