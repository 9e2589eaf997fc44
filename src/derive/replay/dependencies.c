/* What streams waited for: as the trace tells, or else as its times suggest. */
#include "derive/replay/builder.h"
#include "derive/resources.h"

/* A task that starts this long after its known causes had another one. */
#define LEAST_UNEXPLAINED (30 * MICROSECOND)

enum { WAIT_KIND, WAIT_DEVICE, OWN_STREAM, AWAITED_STREAM, RECORD_CORRELATION, WAITING_CALL };

static void add_known_wait(struct builder *builder, sqlite3_stmt *row, const struct map *records)
{
    struct call *call = hosts_find_call(builder, sql_column_number(row, WAITING_CALL));
    if (!call)
        return;
    int kind = sqlite3_column_int(row, WAIT_KIND);
    int64_t device_id = sqlite3_column_int64(row, WAIT_DEVICE), ts = node_ts(builder, call->start);
    struct stream *own = streams_find(builder, device_id, sql_column_number(row, OWN_STREAM));
    struct stream *awaited =
        streams_find(builder, device_id, sql_column_number(row, AWAITED_STREAM));
    const union map_value *recorded =
        map_find(records, (uint64_t)sql_column_number(row, RECORD_CORRELATION));

    if (kind == WAIT_HOST_FOR_STREAM && (awaited || own) && call_synchronises(builder, call)) {
        call->has_known_wait = true;
        call_wait_for_stream(builder, call, awaited ? awaited : own, ts);
    } else if (kind == WAIT_HOST_FOR_EVENT && awaited && recorded &&
               call_synchronises(builder, call)) {
        call->has_known_wait = true;
        call_wait_for_stream(builder, call, awaited, recorded->number);
    } else if (kind == WAIT_STREAM_FOR_EVENT && own && awaited && recorded && own != awaited) {
        size_t next = stream_progress(builder, own, ts, INT64_MAX);
        if (next == own->tasks.count)
            return;
        struct task *task = &builder->tasks.items[own->tasks.items[next]];
        const struct task *cause = stream_last_done(
            builder, awaited, recorded->number, node_ts(builder, task->start) + CLOCK_TOLERANCE);
        if (cause)
            task_wait_for(builder, task, cause->last_done, ACTIVITY_DEPENDENCY);
    }
}

static struct error *add_known_waits(struct builder *builder)
{
    AUTO(map_free) struct map records = {0}; /* the time of each, by correlation */
    VECTOR_EACH (call, &builder->calls) {
        if (call->correlation == NO_NUMBER)
            continue;
        bool is_at_end = name_has_trait(builder, call->name, CALL_RECORDS_AT_END);
        if (is_at_end || name_has_trait(builder, call->name, CALL_RECORDS_AT_START))
            map_insert(&records, (uint64_t)call->correlation, NULL)->number =
                node_ts(builder, is_at_end ? call->end : call->start);
    }
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(builder->db, derive_replay_waits_sql, &row));
    while (sql_next_row(row, &error))
        add_known_wait(builder, row, &records);
    return error;
}

/* The task of another stream that was issued before this one, and ended last before it started. */
static const struct task *last_done_elsewhere(const struct builder *builder,
                                              const struct task *task, bool on_own_device)
{
    const struct stream *own = &builder->streams.items[task->stream];
    int64_t issued_by = task->issued > -REPLAY_LATEST ? task->issued : INT64_MAX;
    int64_t start = node_ts(builder, task->start);
    const struct task *last = NULL;
    struct likely_streams likely;
    streams_likely(builder, node_rank(builder, task->start), start, &likely);
    VECTOR_EACH (stream, &likely) {
        if (*stream == own || ((*stream)->device_id == own->device_id) != on_own_device)
            continue;
        const struct task *other = stream_last_done(builder, *stream, issued_by, start);
        if (other && (!last || other->done_so_far > last->done_so_far))
            last = other;
    }
    return last;
}

/* A collective always follows what made its data. Any other task must be seen to have waited. */
static const struct task *infer_cause(const struct builder *builder, const struct task *task)
{
    int64_t start = node_ts(builder, task->start);
    int64_t unexplained = task->ready == NO_ID ? INT64_MAX : start - node_ts(builder, task->ready);
    if (builder->graph->activities.items[task->activity].kind == ACTIVITY_COMMUNICATION)
        return last_done_elsewhere(builder, task, true);
    if (unexplained < LEAST_UNEXPLAINED)
        return NULL;
    const struct task *cause = last_done_elsewhere(builder, task, true);
    if (cause && start - cause->done_so_far <= unexplained / 2)
        return cause;
    /* Other devices are mostly busy with their own work, so the task must follow closely. */
    cause = last_done_elsewhere(builder, task, false);
    return cause && start - cause->done_so_far <= LEAST(unexplained / 2, LONGEST_TURN) ? cause
                                                                                       : NULL;
}

static bool waits_for_untraced_work(const struct builder *builder, const struct task *task)
{
    if (task->ready == NO_ID)
        return false;
    int64_t start = node_ts(builder, task->start), ready = node_ts(builder, task->ready);
    return ready > task->launched ? start - ready > LONGEST_TURN
                                  : start - task->launched > LONGEST_LAUNCH;
}

struct error *dependencies_add(struct builder *builder)
{
    TRY(add_known_waits(builder));
    VECTOR_EACH (task, &builder->tasks) {
        const struct task *cause = infer_cause(builder, task);
        if (cause) {
            task_wait_for(builder, task, cause->last_done, ACTIVITY_DEPENDENCY);
            builder->graph->inferred_edges++;
        }
        if (waits_for_untraced_work(builder, task))
            task_wait_for(builder, task, task->ready, ACTIVITY_UNTRACED_WORK);
    }
    return NULL;
}
