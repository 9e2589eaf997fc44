/* speedscope's own format: a sampled profile for each thread, in the order of time. */
#include "codec/json_writer.h"
#include "export/export.h"

#include <inttypes.h>

/* More would make a file too large for a browser. */
enum { MOST_RUNS_IN_ORDER = 500000 };

/* Samples of one stack that follow each other. */
struct run {
    uint32_t callsite;
    int64_t weight;
};

struct thread_runs {
    uint32_t thread;
    int64_t weight;
    VECTOR(struct run) runs;
};

struct writer {
    const struct export_job *job;
    struct json_writer json;
    VECTOR(struct thread_runs) threads;
    size_t run_count;
    struct map run_by_stack; /* by thread and callsite, once the runs are too many */
    bool has_negative;
    struct map frame_by_function;
    VECTOR(uint32_t) frame_locations, stack;
};

static void writer_end(struct writer *writer)
{
    VECTOR_EACH (thread, &writer->threads)
        vector_free(&thread->runs);
    vector_free(&writer->threads);
    map_free(&writer->run_by_stack);
    map_free(&writer->frame_by_function);
    vector_free(&writer->frame_locations);
    vector_free(&writer->stack);
}

/* The place of the run that the sample belongs to; `runs.count` for a new one. */
static size_t run_for(struct writer *writer, const struct selected_sample *sample)
{
    const struct thread_runs *thread = &writer->threads.items[sample->thread];
    size_t count = thread->runs.count;
    if (writer->run_count < MOST_RUNS_IN_ORDER)
        return count - (count > 0 && vector_last(&thread->runs).callsite == sample->callsite);
    bool is_new;
    union map_value *place =
        map_insert(&writer->run_by_stack, map_pair(sample->thread, sample->callsite), &is_new);
    if (is_new)
        place->number = (int64_t)count;
    return (size_t)place->number;
}

static void add_sample(void *context, const struct selected_sample *sample)
{
    struct writer *writer = context;
    writer->has_negative |= sample->weight < 0;
    if (sample->weight <= 0)
        return;
    struct thread_runs *thread = &writer->threads.items[sample->thread];
    size_t place = run_for(writer, sample);
    if (place == thread->runs.count) {
        vector_push(&thread->runs, {.callsite = sample->callsite});
        writer->run_count++;
    }
    thread->runs.items[place].weight += sample->weight;
    thread->weight += sample->weight;
    thread->thread = sample->thread;
}

static void write_weight(struct writer *writer, const char *key, int64_t weight)
{
    const char *unit = writer->job->selection->metric->unit;
    json_put_raw(&writer->json, key, format_plain_weight(unit, weight).text);
}

static const char *unit_name(const char *unit)
{
    static const char *const names[][2] = {{"ns", "nanoseconds"},
                                           {"us", "microseconds"},
                                           {"ms", "milliseconds"},
                                           {"s", "seconds"},
                                           {"bytes", "bytes"}};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcmp(unit, names[i][0]) == 0)
            return names[i][1];
    }
    return "none";
}

/* The viewer merges calls by frame, so a frame is a function and not one of its lines. */
static uint32_t frame_of(struct writer *writer, uint32_t location)
{
    const struct code *code = &writer->job->snapshot->callsites.code;
    bool is_new;
    union map_value *frame =
        map_insert(&writer->frame_by_function, code->locations.items[location].function, &is_new);
    if (is_new) {
        frame->number = (int64_t)writer->frame_locations.count;
        vector_push(&writer->frame_locations, location);
    }
    return (uint32_t)frame->number;
}

static void write_stack(struct writer *writer, uint32_t callsite)
{
    const struct callsites *callsites = &writer->job->snapshot->callsites;
    const struct code *code = &callsites->code;
    for (; callsite != ID_NONE; callsite = callsites->parents.items[callsite]) {
        struct code_frame run = code->frames.items[callsites->frames.items[callsite]];
        for (uint32_t i = run.count; i-- > 0;)
            vector_push(&writer->stack, frame_of(writer, code->inlines.items[run.first + i]));
    }
    json_begin_array(&writer->json, NULL);
    while (writer->stack.count > 0)
        json_put_unsigned(&writer->json, NULL, writer->stack.items[--writer->stack.count]);
    json_end_array(&writer->json);
}

static char *profile_name(const struct writer *writer, uint32_t id)
{
    const struct snapshot_thread *thread = &writer->job->snapshot->threads.items[id];
    if (thread->tid)
        return mem_printf("%s (%" PRId64 ")", *thread->name ? thread->name : "thread", thread->tid);
    return mem_strdup(*thread->name ? thread->name : writer->job->selection->metric->name);
}

static void write_profile(struct writer *writer, const struct thread_runs *thread)
{
    struct json_writer *json = &writer->json;
    AUTO_FREE char *name = profile_name(writer, thread->thread);
    json_begin_object(json, NULL);
    json_put_string(json, "type", "sampled");
    json_put_string(json, "name", name);
    json_put_string(json, "unit", unit_name(writer->job->selection->metric->unit));
    json_put_integer(json, "startValue", 0);
    write_weight(writer, "endValue", thread->weight);
    json_begin_array(json, "weights");
    VECTOR_EACH (run, &thread->runs)
        write_weight(writer, NULL, run->weight);
    json_end_array(json);
    json_begin_array(json, "samples");
    VECTOR_EACH (run, &thread->runs)
        write_stack(writer, run->callsite);
    json_end_array(json);
    json_end_object(json);
}

static void write_frames(struct writer *writer)
{
    struct json_writer *json = &writer->json;
    const struct code *code = &writer->job->snapshot->callsites.code;
    json_begin_object(json, "shared");
    json_begin_array(json, "frames");
    VECTOR_EACH (id, &writer->frame_locations) {
        const struct location *location = &code->locations.items[*id];
        json_begin_object(json, NULL);
        json_put_string(json, "name", code_function_name(code, location->function));
        if (location->file)
            json_put_string(json, "file", code_text(code, location->file));
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static int compare_threads(const void *left, const void *right)
{
    const struct thread_runs *a = left, *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->thread, b->thread);
}

static struct error *write_speedscope(const struct export_job *job)
{
    AUTO(writer_end) struct writer writer = {job, .json = {.out = job->out, .lined_depth = 2}};
    const char *command;
    TRY(snapshot_metadata(job->snapshot, "command", &command));
    TRY(snapshot_need_threads(job->snapshot));
    vector_resize(&writer.threads, job->snapshot->threads.count);
    TRY(selection_visit(job->snapshot, job->filter, add_sample, &writer));
    vector_sort(&writer.threads, compare_threads);
    if (writer.has_negative)
        report_remark(job->report, REMARK_WARNING,
                      "speedscope cannot show negative weights, so they are left out");
    if (writer.run_by_stack.count > 0)
        report_remark(job->report, REMARK_OMISSION,
                      "After the first %s samples the rest are summed by stack, and not in the "
                      "order of time; --since and --until choose a part.",
                      format_count(MOST_RUNS_IN_ORDER).text);

    struct json_writer *json = &writer.json;
    json_begin_object(json, NULL);
    json_put_string(json, "$schema", "https://www.speedscope.app/file-format-schema.json");
    json_put_string(json, "exporter", "tare@" TARE_VERSION);
    json_put_string(json, "name", command ? command : job->selection->metric->name);
    json_put_integer(json, "activeProfileIndex", 0);
    json_begin_array(json, "profiles");
    /* The viewer needs a profile, even if it is empty. */
    VECTOR_EACH (thread, &writer.threads) {
        if (thread->weight > 0 || thread == writer.threads.items)
            write_profile(&writer, thread);
    }
    json_end_array(json);
    write_frames(&writer);
    export_put_warnings(job, json);
    json_end_object(json);
    fputc('\n', job->out);
    return NULL;
}

const struct exporter speedscope_exporter = {
    .name = "speedscope",
    .summary = "each thread's samples in the order of time, for speedscope",
    .write = write_speedscope,
};
