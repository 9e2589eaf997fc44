#include "import/perf_script/samples.h"

enum { SORT_MEMORY = 32 << 20, MOST_EVENTS = 1 << 16 };

struct script_samples script_samples_new(struct import_job *job)
{
    return (struct script_samples){job, .sorter = sorter_new(SORT_MEMORY)};
}

void script_samples_free(struct script_samples *samples)
{
    sorter_free(samples->sorter);
    interner_free(&samples->events);
    interner_free(&samples->names);
    vector_free(&samples->metrics);
    map_free(&samples->processes);
    interner_free(&samples->thread_keys);
    vector_free(&samples->thread_ids);
    arena_free(&samples->arena);
}

/* Threads whose pid is not given share one process, with the pid 0. */
static uint32_t process_of(struct script_samples *samples, const struct script_header *header,
                           const char *name)
{
    bool is_new, has_pid = header->pid != NO_NUMBER;
    union map_value *slot = map_insert(&samples->processes, (uint64_t)header->pid, &is_new);
    if (is_new) {
        struct process_row row = untimed_process(has_pid ? header->pid : 0, NULL);
        slot->pointer = arena_copy(&samples->arena, &row, sizeof row);
    }
    struct process_row *process = slot->pointer;
    if (is_new || header->pid == header->tid) {
        process->name = has_pid ? name : NULL;
        catalog_put_process(samples->job->catalog, process);
    }
    return process->id;
}

/* The text does not tell a new name from an exec, a reused id, or with -F pid another thread. So
 * each name of an id is a thread of its own, and every sample keeps its name. */
static uint32_t thread_of(struct script_samples *samples, const struct script_header *header)
{
    bool has_tid = header->tid != NO_NUMBER, is_new;
    if (!has_tid && header->comm.size == 0)
        return CATALOG_NOBODY;
    uint32_t name_id = intern_bytes(&samples->names, header->comm.at, header->comm.size, NULL);
    const int64_t key[] = {header->pid, header->tid, name_id};
    uint32_t number = intern_bytes(&samples->thread_keys, key, sizeof key, &is_new);
    if (is_new) {
        const char *name = header->comm.size ? interned_text(&samples->names, name_id) : NULL;
        struct thread_row row =
            untimed_thread(process_of(samples, header, name), has_tid ? header->tid : 0, name);
        catalog_put_thread(samples->job->catalog, &row);
        vector_push(&samples->thread_ids, row.id);
    }
    return samples->thread_ids.items[number];
}

struct error *script_samples_begin(struct script_samples *samples,
                                   const struct script_header *header, struct script_sample *sample)
{
    bool is_new;
    uint32_t event = intern_bytes(&samples->events, header->event.at, header->event.size, &is_new);
    if (event == MOST_EVENTS)
        return error_new("%s has more than %d kinds of event", samples->job->input->name,
                         MOST_EVENTS);
    if (is_new)
        vector_push(&samples->metrics, arena_alloc(&samples->arena, sizeof(struct perf_metric)));
    *sample = (struct script_sample){.row = {.ts = header->time,
                                             .thread_id = thread_of(samples, header),
                                             .stage_id = NO_ID,
                                             .cpu = header->cpu < 0 ? -1 : (int32_t)header->cpu},
                                     .period = header->period,
                                     .event = event};
    return NULL;
}

struct error *script_samples_add(struct script_samples *samples, const struct script_sample *sample)
{
    struct perf_metric *metric = samples->metrics.items[sample->event];
    if (!metric->event) {
        const char *event = interned_text(&samples->events, sample->event);
        metric->event = *event ? event : "event";
        metric->is_clock = perf_event_is_clock(event) || (!*event && sample->period == NO_NUMBER);
    }
    if (sample->period != NO_NUMBER)
        perf_metric_see(metric, sample->period);
    TRY(sorter_add(samples->sorter, sample->row.ts, sample, sizeof *sample));
    return import_make_room(samples->job);
}

struct error *script_samples_finish(struct script_samples *samples)
{
    perf_metrics_add(samples->job, samples->metrics.items, samples->metrics.count);
    struct error *error = NULL;
    struct cursor bytes;
    for (int64_t time; sorter_next(samples->sorter, &time, &bytes, &error);) {
        struct script_sample sample;
        memcpy(&sample, bytes.bytes, sizeof sample);
        TRY(perf_metric_add_sample(samples->job, samples->metrics.items[sample.event],
                                   sample.period == NO_NUMBER ? 1 : sample.period, &sample.row));
    }
    return error;
}
