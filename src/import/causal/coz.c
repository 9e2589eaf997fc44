/* Coz's profile.coz and profile.jsonl. Their lines may be mixed, as when files are joined. */
#include "import/causal/coz_record.h"
#include "import/causal/rows.h"

#include <inttypes.h>

/* Each block of samples counts from the start of the run, and may name a location many times. */
struct location_count {
    uint64_t block;
    int64_t in_block, most;
};

struct coz_import {
    struct causal_import rows;
    bool has_run, has_experiment;
    int64_t experiments;
    double total_duration;
    uint64_t block;
    struct interner locations;
    VECTOR(struct location_count) counts;
};

static void forget_samples(struct coz_import *import)
{
    interner_free(&import->locations);
    vector_free(&import->counts);
}

static void coz_import_free(struct coz_import *import)
{
    causal_import_free(&import->rows);
    forget_samples(import);
}

static struct error *end_experiment(struct coz_import *import)
{
    bool has_experiment = import->has_experiment;
    import->has_experiment = false;
    return has_experiment ? causal_import_add_experiment(&import->rows) : NULL;
}

static struct error *end_run(struct coz_import *import)
{
    TRY(end_experiment(import));
    if (!import->has_run)
        return NULL;
    /* Until a run ends, Coz writes the length of an experiment in place of the run's. */
    struct causal_run_row *run = &import->rows.run;
    if ((double)run->runtime < import->total_duration)
        run->runtime = NO_NUMBER;
    causal_put_run(import->rows.job->catalog, run);
    for (uint32_t i = 0; i < import->counts.count; i++) {
        AUTO(arena_free) struct arena strings = {0};
        const char *location = interned_text(&import->locations, i);
        TRY(causal_import_add_sample(
            &import->rows,
            (struct causal_sample_row){.count = import->counts.items[i].most,
                                       .location = location,
                                       .place = causal_place_named(location, &strings)}));
    }
    forget_samples(import);
    import->has_run = false;
    return import_make_room(import->rows.job);
}

static void start_experiment(struct coz_import *import, const struct coz_record *record)
{
    causal_import_start_experiment(&import->rows);
    struct causal_experiment_row *experiment = &import->rows.experiment;
    struct causal_selection *selection = &experiment->selection;
    selection->name = arena_strdup(&import->rows.strings, record->name.items);
    selection->place = causal_place_named(selection->name, &import->rows.strings);
    selection->kind = selection->place.file ? SELECTION_LINE : SELECTION_FUNCTION;
    experiment->index = ++import->experiments;
    experiment->virtual_speedup = (int)record->numbers[COZ_SPEEDUP];
    experiment->duration = record->numbers[COZ_DURATION];
    experiment->selected = record->numbers[COZ_SELECTED_SAMPLES];
    import->total_duration += (double)experiment->duration;
    import->has_experiment = true;
}

/* Returns false if the point has no experiment. */
static bool add_point(struct coz_import *import, const struct coz_record *record)
{
    struct causal_import *rows = &import->rows;
    struct causal_progress_row point = {.kind = PROGRESS_THROUGHPUT,
                                        .end.visits = record->numbers[COZ_DELTA]};
    if (record->type == COZ_LATENCY)
        point = (struct causal_progress_row){
            .kind = PROGRESS_LATENCY,
            .end = {0, record->numbers[COZ_ARRIVALS], record->numbers[COZ_DEPARTURES]},
            .difference = record->numbers[COZ_DIFFERENCE]};
    /* Points that start over belong to an experiment whose line was not recognized. */
    const struct causal_progress_row *first = rows->points.count ? rows->points.items : NULL;
    if (!import->has_experiment ||
        (first && first->kind == point.kind && strcmp(first->name, record->name.items) == 0))
        return false;
    point.name = arena_strdup(&rows->strings, record->name.items);
    vector_push(&rows->points, point);
    return true;
}

static void count_samples(struct coz_import *import, const struct coz_record *record)
{
    uint32_t id = intern_text(&import->locations, record->name.items, NULL);
    vector_resize(&import->counts, import->locations.keys.count);
    struct location_count *count = &import->counts.items[id];
    int64_t before = count->block == import->block ? count->in_block : 0;
    if (__builtin_add_overflow(before, record->numbers[COZ_COUNT], &count->in_block))
        count->in_block = INT64_MAX;
    count->block = import->block;
    count->most = GREATEST(count->most, count->in_block);
}

static struct error *take_record(struct coz_import *import, struct coz_record *record)
{
    if (record->type == COZ_STARTUP)
        TRY(end_run(import));
    if (record->type == COZ_EXPERIMENT)
        TRY(end_experiment(import));
    if (record->fault || record->type == COZ_BLANK)
        return NULL;
    if (!import->has_run) {
        causal_import_start_run(&import->rows);
        import->has_run = true;
        import->total_duration = 0;
        import->experiments = 0;
    }
    switch (record->type) {
    case COZ_STARTUP:
        import->rows.run.startup_time = record->numbers[COZ_TIME];
        break;
    case COZ_EXPERIMENT:
        start_experiment(import, record);
        break;
    case COZ_THROUGHPUT:
    case COZ_LATENCY:
        if (add_point(import, record))
            break;
        record->fault = "the progress point has no experiment";
        return end_experiment(import);
    case COZ_RUNTIME:
        import->rows.run.runtime = record->numbers[COZ_TIME];
        import->block++;
        break;
    case COZ_SAMPLES:
        count_samples(import, record);
        break;
    default:
        break;
    }
    return NULL;
}

/* Coz ends every line, and a run with its samples. Those that an editor left open are harmless, but
 * a number of an experiment that has lost digits would bend its curve. */
static bool is_cut(const struct input *input, const struct input_line *line,
                   const struct coz_record *record)
{
    if (line->has_ending || record->type == COZ_BLANK)
        return false;
    bool ends_run =
        record->type == COZ_SAMPLES || record->type == COZ_RUNTIME || record->type == COZ_SHUTDOWN;
    return record->fault || (!record->is_json && (!ends_run || input->is_cut_short));
}

static struct error *read_coz(struct import_job *job)
{
    AUTO(coz_import_free) struct coz_import import = {.rows.job = job};
    AUTO(coz_record_free) struct coz_record record = {0};
    struct input_line line;
    for (uint64_t number = 1; input_read_line(job->input, &line); number++) {
        coz_record_read(line.text, line.size, &record);
        job->is_cut_short = is_cut(job->input, &line, &record);
        if (job->is_cut_short)
            record.fault = "it has no end, so it may not be whole";
        TRY(take_record(&import, &record));
        if (record.fault)
            import_skip(job, "line %" PRIu64 ": %s", number, record.fault);
    }
    return end_run(&import);
}

/* By the first record that is sound, if it is among the first few. */
static bool starts_with_record(const char *start, size_t size, bool is_json)
{
    enum { MOST_STRAY_LINES = 3 };
    struct input input = input_of_text("", start, size);
    AUTO(coz_record_free) struct coz_record record = {0};
    struct input_line line;
    for (int strays = 0; strays <= MOST_STRAY_LINES && input_read_line(&input, &line);) {
        coz_record_read(line.text, line.size, &record);
        if (!record.fault && (record.name.count || record.numbers[COZ_TIME] != NO_NUMBER))
            return record.is_json == is_json;
        strays += record.type != COZ_BLANK;
    }
    return false;
}

static bool is_coz(const char *start, size_t size)
{
    return starts_with_record(start, size, false);
}

static bool is_coz_jsonl(const char *start, size_t size)
{
    return starts_with_record(start, size, true);
}

const struct importer coz_importer = {
    .name = "coz",
    .summary = "causal experiments: the profile.coz of Coz and rocprofiler-systems",
    .recognizes = is_coz,
    .read = read_coz,
};

const struct importer coz_jsonl_importer = {
    .name = "coz-jsonl",
    .summary = "causal experiments: the profile.jsonl of Coz 0.2.5",
    .recognizes = is_coz_jsonl,
    .read = read_coz,
};
