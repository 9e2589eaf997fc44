/* The experiments.json of rocprofiler-systems. */
#include "codec/json_writer.h"
#include "export/causal/runs.h"

#include <math.h>
#include <xxhash.h>

enum { EXPERIMENT_DEPTH = 6 };

static void put_number(struct json_writer *json, const char *key, int64_t number)
{
    json_put_integer(json, key, or_zero(number));
}

static void put_text(struct json_writer *json, const char *key, const char *text)
{
    json_put_string(json, key, text ? text : "");
}

/* A profile may be anyone's, so what it calls JSON is checked. */
static void put_stored(struct json_writer *json, const char *key, const char *text,
                       const char *fallback)
{
    AUTO_FREE char *checked = text ? json_capture_text(text) : NULL;
    json_put_raw(json, key, checked ? checked : fallback);
}

/* Its reader, cereal, wants a version on the first object of each type. */
static void begin_record(struct json_writer *json, const char *key)
{
    json_begin_object(json, key);
    json_put_integer(json, "cereal_class_version", 0);
}

static void put_place(struct json_writer *json, const struct causal_place *place)
{
    json_put_unsigned(json, "load_address", place->load_address);
    json_put_integer(json, "line", place->line);
    put_text(json, "func", place->func ? place->func : place->dfunc);
    put_text(json, "file", place->file);
    put_stored(json, "inlines", place->inlines, "[]");
    put_stored(json, "dwarf_info", place->dwarf_info, "[]");
    put_text(json, "dfunc", place->dfunc);
}

/* Readers name a selection by its function if it has a symbol's address, and else by its line. */
static void write_selection(struct json_writer *json, const struct causal_selection *selection)
{
    AUTO(arena_free) struct arena strings = {0};
    struct causal_place place = selection->place;
    struct causal_place named = causal_place_named(selection->name, &strings);
    bool is_line = selection->kind == SELECTION_LINE && (named.file || place.file);
    if (is_line && !place.file) {
        place.file = named.file;
        place.line = named.line;
    } else if (!is_line) {
        place.dfunc = selection->name;
    }
    begin_record(json, "selection");
    json_put_unsigned(json, "address", place.address);
    json_put_unsigned(json, "symbol_address",
                      is_line ? 0 : GREATEST(selection->symbol_address, UINT64_C(1)));
    begin_record(json, "info");
    begin_record(json, "address");
    json_put_unsigned(json, "low", selection->address_low);
    json_put_unsigned(json, "high", selection->address_high);
    json_end_object(json);
    put_place(json, &place);
    json_end_object(json);
    json_end_object(json);
}

static void write_point(struct json_writer *json, const struct causal_progress_row *point)
{
    begin_record(json, NULL);
    json_put_unsigned(json, "hash",
                      point->hash ? point->hash : XXH3_64bits(point->name, strlen(point->name)));
    put_text(json, "name", point->name);
    put_number(json, "delta", point->end.visits);
    put_number(json, "arrival", point->end.arrivals);
    put_number(json, "departure", point->end.departures);
    /* The format has no place for the requests in flight; other readers pass over this key. */
    if (point->kind == PROGRESS_LATENCY)
        put_number(json, "difference", point->difference);
    json_end_object(json);
}

static void write_experiment(struct json_writer *json, const struct causal_experiment_row *row,
                             size_t index)
{
    begin_record(json, NULL);
    put_number(json, "index", row->index == NO_NUMBER ? (int64_t)index : row->index);
    put_number(json, "virtual_speedup", row->virtual_speedup);
    put_number(json, "sampling_period", row->sampling_period);
    put_number(json, "start_time", row->start_time);
    put_number(json, "end_time", row->end_time);
    put_number(json, "experiment_time",
               row->experiment_time == NO_NUMBER ? row->duration : row->experiment_time);
    put_number(json, "batch_size", row->batch_size);
    put_number(json, "duration", row->duration);
    json_put_real(json, "scaling_factor", isfinite(row->scaling_factor) ? row->scaling_factor : 0);
    put_number(json, "selected", row->selected);
    put_number(json, "sample_delay", row->sample_delay);
    json_put_real(json, "delay_scaling", row->virtual_speedup / 100.0);
    put_number(json, "total_delay", row->total_delay);
    put_number(json, "global_delay", row->global_delay);
    write_selection(json, &row->selection);
    json_begin_array(json, "progress_points");
    for (size_t i = 0; i < row->point_count; i++)
        write_point(json, &row->points[i]);
    json_end_array(json);
    json_end_object(json);
}

static void write_sample(struct json_writer *json, const struct causal_sample_row *sample)
{
    begin_record(json, NULL);
    put_number(json, "count", sample->count);
    put_text(json, "location", sample->location);
    json_begin_object(json, "info");
    json_put_unsigned(json, "address", sample->place.address);
    put_place(json, &sample->place);
    json_end_object(json);
    put_stored(json, "dlinfo", sample->dlinfo, "{}");
    json_end_object(json);
}

static void write_run(struct json_writer *json, const struct causal_rows *rows,
                      const struct run_rows *run)
{
    begin_record(json, NULL);
    put_number(json, "startup_time", run->run->startup_time);
    json_begin_array(json, "experiments");
    for (size_t i = run->first_experiment; i < run->end_experiment; i++)
        write_experiment(json, &rows->experiments.items[i].row, i - run->first_experiment + 1);
    json_end_array(json);
    put_number(json, "runtime", run->run->runtime);
    json_begin_array(json, "samples");
    for (size_t i = run->first_sample; i < run->end_sample; i++)
        write_sample(json, &rows->samples.items[i]);
    json_end_array(json);
    json_end_object(json);
}

static struct error *write_rocprofsys(const struct export_job *job)
{
    AUTO(causal_rows_free) struct causal_rows rows = {0};
    struct json_writer json = {.out = job->out, .lined_depth = EXPERIMENT_DEPTH};
    TRY(causal_export_load(job, &rows));
    json_begin_object(&json, NULL);
    json_begin_object(&json, "rocprofsys");
    json_begin_object(&json, "causal");
    json_begin_array(&json, "records");
    for (struct run_rows run = {0}; causal_export_next_run(&rows, &run);)
        write_run(&json, &rows, &run);
    json_end_array(&json);
    while (json.depth > 0)
        json_end_object(&json);
    fputc('\n', job->out);
    return NULL;
}

const struct exporter rocprofsys_exporter = {
    .name = "rocprofsys",
    .summary = "causal experiments, as the experiments.json of rocprofiler-systems",
    .takes_no_filter = true,
    .write = write_rocprofsys,
};
