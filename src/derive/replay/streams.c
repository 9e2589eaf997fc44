/* Tasks, each after its launch and after the one before it on its stream. */
#include "derive/replay/builder.h"
#include "derive/resources.h"

enum { SPAN = 3, LANE, DEVICE, STREAM, FORM, KIND, NAME, LAUNCH, OPERATOR, STEP, MEETING };

static uint64_t stream_key(int64_t device_id, int64_t number)
{
    return map_pair((uint32_t)device_id, (uint32_t)number);
}

struct stream *streams_find(const struct builder *builder, int64_t device_id, int64_t number)
{
    const union map_value *place = map_find(&builder->stream_places, stream_key(device_id, number));
    struct stream *stream = place ? &builder->streams.items[place->number] : NULL;
    return stream && stream->number == number && number != NO_NUMBER ? stream : NULL;
}

static uint32_t find_stream(struct builder *builder, struct map *places, sqlite3_stmt *row,
                            uint32_t rank)
{
    bool is_new;
    union map_value *place =
        map_insert(places, map_pair(rank, (uint32_t)sqlite3_column_int64(row, LANE)), &is_new);
    if (is_new) {
        struct rank_streams *streams = &builder->rank_streams.items[rank];
        if (streams->end == 0)
            streams->first = builder->streams.count;
        streams->end = builder->streams.count + 1;
        place->number = (int64_t)builder->streams.count;
        struct stream stream = {.device_id = sqlite3_column_int64(row, DEVICE),
                                .number = sql_column_number(row, STREAM)};
        vector_push(&builder->streams, stream);
        union map_value *first = map_insert(&builder->stream_places,
                                            stream_key(stream.device_id, stream.number), &is_new);
        if (is_new)
            *first = *place;
    }
    return (uint32_t)place->number;
}

static enum activity_kind kind_of(sqlite3_stmt *row)
{
    int form = sqlite3_column_int(row, FORM);
    if (form == FORM_COLLECTIVE || sqlite3_column_int(row, KIND) == WORK_COMMUNICATION)
        return ACTIVITY_COMMUNICATION;
    return form == FORM_KERNEL ? ACTIVITY_KERNEL : ACTIVITY_MEMORY;
}

void task_wait_for(struct builder *builder, struct task *task, uint32_t cause,
                   enum activity_kind kind)
{
    builder_wait(builder, cause, task->start, kind, task->activity, task->span_id);
    if (task->ready == NO_ID || node_ts(builder, cause) > node_ts(builder, task->ready))
        task->ready = cause;
}

/* A slow launch, as of a graph, is the host's work if the task starts only as it returns. */
static uint32_t launch_moment(const struct builder *builder, const struct call *launch,
                              const struct task *task)
{
    int64_t end = node_ts(builder, launch->end);
    bool is_work = end - node_ts(builder, launch->start) >= LEAST_BLOCKED &&
                   node_ts(builder, task->start) >= end - CLOCK_TOLERANCE &&
                   node_ts(builder, task->end) > end &&
                   call_blocking(builder, launch) == BLOCKS_NEVER;
    return is_work ? launch->end : launch->start;
}

static void follow_stream(struct builder *builder, struct task *task)
{
    struct stream *stream = &builder->streams.items[task->stream];
    task->issued_so_far = task->issued;
    task->done_so_far = node_ts(builder, task->end);
    task->last_done = task->end;
    if (stream->tasks.count > 0) {
        const struct task *before = &builder->tasks.items[vector_last(&stream->tasks)];
        /* A task may start a little before the last one ends, or run beside it. */
        int64_t ts = node_ts(builder, task->start);
        bool is_beside = before->done_so_far - ts > ts - node_ts(builder, before->start);
        task_wait_for(builder, task, is_beside ? before->start : before->last_done,
                      ACTIVITY_STREAM);
        task->issued_so_far = GREATEST(task->issued, before->issued_so_far);
        if (before->done_so_far > task->done_so_far) {
            task->done_so_far = before->done_so_far;
            task->last_done = before->last_done;
        }
    }
    vector_push(&stream->tasks, (uint32_t)builder->tasks.count);
}

static void add_task(struct builder *builder, sqlite3_stmt *row, struct task task, uint32_t name)
{
    struct call *launch = hosts_find_call(builder, sql_column_number(row, LAUNCH));
    struct call *owner = hosts_find_call(builder, sql_column_number(row, OPERATOR));
    /* An operator on another thread issued it to a queue. */
    struct call *issuer = launch && (!owner || owner->thread == launch->thread) ? launch : owner;
    task.activity = builder_activity(builder, kind_of(row), name, issuer ? issuer->scope : NO_ID);
    task.issued = task.launched = -REPLAY_LATEST;
    task.ready = NO_ID;
    if (issuer) {
        builder->threads.items[issuer->thread].issues_work = true;
        task_wait_for(builder, &task,
                      launch ? launch_moment(builder, launch, &task) : issuer->start,
                      ACTIVITY_LAUNCH);
        task.issued = node_ts(builder, issuer->start);
        task.launched = node_ts(builder, launch ? launch->end : issuer->end);
    }
    if (launch)
        launch->own_task = (uint32_t)builder->tasks.count;
    follow_stream(builder, &task);
    vector_push(&builder->tasks, task);
}

static void choose_busiest(struct builder *builder, struct rank_streams *rank)
{
    struct stream *streams = builder->streams.items;
    while (rank->busiest_count < LEAST(rank->end - rank->first, (size_t)MOST_BUSIEST)) {
        size_t busiest = rank->first, most = 0;
        for (size_t i = rank->first; i < rank->end; i++) {
            if (!streams[i].is_busiest && streams[i].tasks.count > most) {
                busiest = i;
                most = streams[i].tasks.count;
            }
        }
        streams[busiest].is_busiest = true;
        rank->busiest[rank->busiest_count++] = (uint32_t)busiest;
    }
}

void streams_likely(const struct builder *builder, uint32_t rank, int64_t ts,
                    struct likely_streams *likely)
{
    const struct rank_streams *own = &builder->rank_streams.items[rank];
    struct stream *streams = builder->streams.items;
    for (likely->count = 0; likely->count < own->busiest_count; likely->count++)
        likely->items[likely->count] = &streams[own->busiest[likely->count]];
    size_t low =
        BISECT(i, own->first, own->end,
               node_ts(builder, builder->tasks.items[streams[i].tasks.items[0]].start) <= ts);
    while (low-- > own->first && likely->count < COUNT_OF(likely->items)) {
        if (!streams[low].is_busiest)
            likely->items[likely->count++] = &streams[low];
    }
}

struct error *streams_load(struct builder *builder)
{
    struct job_graph *graph = builder->graph;
    AUTO(map_free) struct map places = {0};
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(builder->db, derive_replay_tasks_sql, &row));
    while (sql_next_row(row, &error)) {
        uint32_t place, name;
        int64_t start, end, step = sql_column_number(row, STEP);
        if (!builder_times(builder, row, 0, &place, &start, &end))
            continue;
        struct job_rank *rank = &graph->ranks.items[place];
        bool is_within = end > rank->start && start < rank->end;
        bool is_wanted = rank->steps == 0 ? is_within
                                          : step != NO_NUMBER && step >= builder->first_step &&
                                                step <= builder->last_step;
        /* Work from before the steps is kept, as theirs may have to wait for it. */
        if (!is_wanted && !is_within)
            continue;
        TRY(builder_name(builder, row, NAME, &name));
        struct task task = {.span_id = sqlite3_column_int64(row, SPAN),
                            .meeting = sql_column_number(row, MEETING),
                            .stream = find_stream(builder, &places, row, place)};
        task.start = builder_node(builder, place, start);
        task.end = builder_node(builder, place, end);
        graph->nodes.items[task.start].ends_job = graph->nodes.items[task.end].ends_job = is_wanted;
        rank->has_work |= is_wanted;
        add_task(builder, row, task, name);
    }
    VECTOR_EACH (rank, &builder->rank_streams)
        choose_busiest(builder, rank);
    return error;
}

size_t stream_progress(const struct builder *builder, const struct stream *stream,
                       int64_t issued_by, int64_t done_by)
{
    const struct task *tasks = builder->tasks.items;
    const uint32_t *own = stream->tasks.items;
    return BISECT(i, 0, stream->tasks.count,
                  tasks[own[i]].issued_so_far <= issued_by && tasks[own[i]].done_so_far <= done_by);
}

const struct task *stream_last_done(const struct builder *builder, const struct stream *stream,
                                    int64_t issued_by, int64_t done_by)
{
    size_t count = stream_progress(builder, stream, issued_by, done_by);
    return count > 0 ? &builder->tasks.items[stream->tasks.items[count - 1]] : NULL;
}
