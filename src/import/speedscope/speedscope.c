/* speedscope's own files. Each profile becomes a thread, and each kind of unit a metric. */
#include "base/file.h"
#include "import/frames.h"
#include "import/speedscope/document.h"
#include "import/weights.h"

#include <math.h>

enum kind { KIND_COUNT, KIND_TIME, KIND_SIZE, KINDS };

struct unit {
    const char *name;
    enum kind kind;
    long double factor;
};

struct reader {
    struct import_job *job;
    struct speedscope_document document;
    struct import_frames frames;
    frame_stack frame_ids, callsites; /* by frame, and by node */
    struct import_metric metrics[KINDS];
    struct count_scale scales[KINDS];
    bool counts_samples;
};

static void reader_free(struct reader *reader)
{
    speedscope_free(&reader->document);
    frames_free(&reader->frames);
    vector_free(&reader->frame_ids);
    vector_free(&reader->callsites);
}

static const struct unit *unit_of(const struct speedscope_profile *profile)
{
    static const struct unit units[] = {
        {"none", KIND_COUNT, 1},          {"bytes", KIND_SIZE, 1},
        {"nanoseconds", KIND_TIME, 1},    {"microseconds", KIND_TIME, 1e3},
        {"milliseconds", KIND_TIME, 1e6}, {"seconds", KIND_TIME, 1e9},
    };
    for (size_t i = 0; profile->unit && i < COUNT_OF(units); i++) {
        if (strcmp(profile->unit, units[i].name) == 0)
            return &units[i];
    }
    return &units[0];
}

static uint32_t add_frame(struct reader *reader, uint32_t mapping,
                          const struct speedscope_frame *given)
{
    const char *name = given->name && *given->name ? given->name : "[unknown]";
    struct symbol_row symbol = {name, given->file, given->line};
    struct named_frame frame = {mapping, .name = name, .name_size = strlen(name),
                                .symbols = &symbol, .symbol_count = given->file || given->line};
    return frames_intern(&reader->frames, &frame);
}

static struct error *add_stacks(struct reader *reader)
{
    const struct speedscope_document *document = &reader->document;
    uint32_t mapping = frames_library(&reader->frames, "", 0);
    VECTOR_EACH (frame, &document->frames)
        vector_push(&reader->frame_ids, add_frame(reader, mapping, frame));
    VECTOR_EACH (node, &document->nodes) {
        uint32_t frame;
        if (node->frame < reader->frame_ids.count) {
            frame = reader->frame_ids.items[node->frame];
        } else {
            AUTO_FREE char *name = mem_printf("[frame %u]", node->frame);
            frame = add_frame(reader, mapping, &(struct speedscope_frame){.name = name});
            import_skip(reader->job, "frame %u, which is used but not listed", node->frame);
        }
        uint32_t parent = node->parent == NO_ID ? NO_ID : reader->callsites.items[node->parent];
        vector_push(&reader->callsites,
                    catalog_callsite(reader->job->catalog, parent, frame, node->depth));
        TRY(import_make_room(reader->job));
    }
    return NULL;
}

/* In the profile's unit; NaN if the file has none. Frames that are left open last to the end. */
static long double weight_at(const struct speedscope_profile *profile, size_t index)
{
    const long double *values = profile->values.items;
    if (index >= profile->values.count || profile->stacks.items[index] == SPEEDSCOPE_BAD_STACK)
        return NAN;
    if (!profile->is_evented)
        return values[index];
    if (profile->stacks.items[index] == NO_ID)
        return 0;
    if (index + 1 < profile->values.count)
        return values[index + 1] - values[index];
    return profile->is_whole ? fmaxl(profile->end - values[index], 0) : 0;
}

static void add_metrics(struct reader *reader)
{
    static const char *const names[KINDS] = {"cpu", "time", "size"};
    const char *units[KINDS] = {[KIND_TIME] = "ns", [KIND_SIZE] = "bytes"};
    const struct speedscope_document *document = &reader->document;
    bool is_used[KINDS] = {0}, has_only_samples = true;
    VECTOR_EACH (profile, &document->profiles) {
        enum kind kind = unit_of(profile)->kind;
        is_used[kind] = true;
        has_only_samples &= kind == KIND_COUNT && !profile->is_evented;
        for (size_t i = 0; kind == KIND_COUNT && i < profile->stacks.count; i++) {
            if (!isnan(weight_at(profile, i)))
                count_scale_see(&reader->scales[kind], weight_at(profile, i));
        }
    }
    catalog_text(reader->job->catalog, "sample_counts", has_only_samples ? "assumed" : "unknown");
    reader->scales[KIND_TIME].factor = reader->scales[KIND_SIZE].factor = 1;
    units[KIND_COUNT] = count_scale_unit(&reader->scales[KIND_COUNT], reader->job);
    reader->counts_samples = strcmp(units[KIND_COUNT], "samples") == 0;
    for (enum kind kind = 0; kind < KINDS; kind++) {
        if (is_used[kind])
            reader->metrics[kind] = weights_add_metric(reader->job, names[kind], units[kind]);
    }
    if (document->profiles.count > 0) {
        size_t active =
            document->active_profile < document->profiles.count ? document->active_profile : 0;
        weights_prefer(reader->job,
                       &reader->metrics[unit_of(&document->profiles.items[active])->kind]);
    }
}

static struct error *add_profile(struct reader *reader, const struct speedscope_profile *profile,
                                 uint32_t process_id)
{
    struct thread_row thread = untimed_thread(process_id, 0, profile->name);
    catalog_put_thread(reader->job->catalog, &thread);
    const struct unit *unit = unit_of(profile);
    for (size_t i = 0; i < profile->stacks.count; i++) {
        long double weight = weight_at(profile, i);
        if (isnan(weight)) {
            import_skip(reader->job, "sample %zu of profile %td: it is malformed or has no weight",
                        i + 1, profile - reader->document.profiles.items + 1);
            continue;
        }
        uint32_t node = profile->stacks.items[i];
        struct sample_row sample =
            weights_sample(node == NO_ID ? NO_ID : reader->callsites.items[node],
                           count_scale_weight(&reader->scales[unit->kind], weight * unit->factor));
        sample.thread_id = thread.id;
        sample.is_tally = unit->kind == KIND_COUNT && reader->counts_samples;
        long double ts = profile->values.items[i] * unit->factor;
        if (profile->is_evented && unit->kind == KIND_TIME && fabsl(ts) < (long double)INT64_MAX)
            sample.ts = llroundl(ts);
        TRY(weights_add(reader->job, &reader->metrics[unit->kind], sample));
    }
    return NULL;
}

static struct error *read_speedscope(struct import_job *job)
{
    AUTO(reader_free) struct reader reader = {job, .frames.catalog = job->catalog};
    const struct speedscope_document *document = &reader.document;
    TRY(speedscope_read(job, &reader.document));
    if (document->exporter)
        catalog_text(job->catalog, "exporter", document->exporter);
    const char *name = document->name ? document->name : path_basename(job->input->name);
    struct process_row process = untimed_process(0, name);
    catalog_put_process(job->catalog, &process);
    add_metrics(&reader);
    TRY(add_stacks(&reader));
    VECTOR_EACH (profile, &document->profiles)
        TRY(add_profile(&reader, profile, process.id));
    return NULL;
}

const struct importer speedscope_importer = {
    .name = "speedscope",
    .summary = "sampled and evented profiles, as py-spy, rbspy and dotnet-trace write them",
    .recognizes = speedscope_recognizes,
    .read = read_speedscope,
};
