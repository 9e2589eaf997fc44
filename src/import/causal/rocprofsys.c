/* The experiments.json of rocprofiler-systems, and of Omnitrace before it. */
#include "codec/json_writer.h"
#include "import/causal/rows.h"

#include <inttypes.h>

struct reading {
    struct causal_import rows;
    struct json_reader json;
    bool has_bad_number, lacks_field; /* in the record being read */
};

static void reading_free(struct reading *reading)
{
    causal_import_free(&reading->rows);
    json_reader_free(&reading->json);
}

/* Each of these takes the value if the key is `key`, and says whether it was. */
static bool take_number(struct reading *reading, const char *key, int64_t *value)
{
    if (!json_key_is(&reading->json, key))
        return false;
    reading->has_bad_number |= !json_integer(&reading->json, 0, value) || *value < 0;
    return true;
}

static bool take_unsigned(struct reading *reading, const char *key, uint64_t *value)
{
    if (!json_key_is(&reading->json, key))
        return false;
    reading->has_bad_number |= !json_unsigned(&reading->json, value);
    return true;
}

static bool take_text(struct reading *reading, const char *key, const char **value)
{
    if (!json_key_is(&reading->json, key))
        return false;
    const char *text = json_string(&reading->json);
    *value = text && *text ? arena_strdup(&reading->rows.strings, text) : NULL;
    return true;
}

static bool take_json(struct reading *reading, const char *key, const char **value)
{
    if (!json_key_is(&reading->json, key))
        return false;
    AUTO_FREE char *text = json_capture(&reading->json);
    *value = arena_strdup(&reading->rows.strings, text);
    return true;
}

static bool enters_object(struct reading *reading, const char *key)
{
    return json_key_is(&reading->json, key) && json_peek(&reading->json) == JSON_OBJECT &&
           json_enter_object(&reading->json);
}

/* Its address is a range, or in a sample one number. */
static void read_info(struct reading *reading, struct causal_selection *into)
{
    struct causal_place *place = &into->place;
    uint64_t line = 0;
    while (json_next_key(&reading->json)) {
        if (enters_object(reading, "address")) {
            while (json_next_key(&reading->json))
                (void)(take_unsigned(reading, "low", &into->address_low) ||
                       take_unsigned(reading, "high", &into->address_high));
            continue;
        }
        (void)(take_unsigned(reading, "address", &into->address_low) ||
               take_unsigned(reading, "load_address", &place->load_address) ||
               take_unsigned(reading, "line", &line) || take_text(reading, "file", &place->file) ||
               take_text(reading, "func", &place->func) ||
               take_text(reading, "dfunc", &place->dfunc) ||
               take_json(reading, "inlines", &place->inlines) ||
               take_json(reading, "dwarf_info", &place->dwarf_info));
    }
    place->line = line <= INT32_MAX ? (uint32_t)line : 0;
}

/* Its line if that is known and wanted, or else its function. May be NULL. */
static const char *name_of(struct reading *reading, const struct causal_place *place, bool by_line)
{
    if (!by_line || !place->file)
        return place->dfunc ? place->dfunc : place->func;
    AUTO_FREE char *name = mem_printf("%s:%" PRIu32, place->file, place->line);
    return arena_strdup(&reading->rows.strings, name);
}

static void read_selection(struct reading *reading, struct causal_selection *selection)
{
    while (json_next_key(&reading->json)) {
        if (enters_object(reading, "info"))
            read_info(reading, selection);
        else
            (void)(take_unsigned(reading, "address", &selection->place.address) ||
                   take_unsigned(reading, "symbol_address", &selection->symbol_address));
    }
    bool is_line = selection->symbol_address == 0 && selection->place.file;
    selection->kind = is_line ? SELECTION_LINE : SELECTION_FUNCTION;
    selection->name = name_of(reading, &selection->place, is_line);
}

static void read_point(struct reading *reading)
{
    struct causal_progress_row point = {.end.visits = NO_NUMBER, .difference = NO_NUMBER};
    while (json_next_key(&reading->json)) {
        if (json_key_is(&reading->json, "difference"))
            json_integer(&reading->json, 0, &point.difference);
        else
            (void)(take_text(reading, "name", &point.name) ||
                   take_unsigned(reading, "hash", &point.hash) ||
                   take_number(reading, "delta", &point.end.visits) ||
                   take_number(reading, "arrival", &point.end.arrivals) ||
                   take_number(reading, "departure", &point.end.departures));
    }
    bool is_latency = point.end.arrivals || point.end.departures;
    reading->lacks_field |= !point.name || (point.end.visits == NO_NUMBER && !is_latency);
    if (reading->has_bad_number || reading->lacks_field)
        return;
    /* One name may stand for both kinds. */
    if (point.end.visits > 0 || !is_latency)
        vector_push(&reading->rows.points,
                    {.name = point.name, .hash = point.hash, .end.visits = point.end.visits});
    if (!is_latency)
        return;
    point.kind = PROGRESS_LATENCY;
    point.end.visits = 0;
    /* As rocprofiler-systems has it in its own .coz file. */
    if (point.difference == NO_NUMBER)
        point.difference = GREATEST(point.end.arrivals - point.end.departures, INT64_C(1));
    vector_push(&reading->rows.points, point);
}

static bool take_experiment_number(struct reading *reading, struct causal_experiment_row *row)
{
    return take_number(reading, "index", &row->index) ||
           take_number(reading, "sampling_period", &row->sampling_period) ||
           take_number(reading, "start_time", &row->start_time) ||
           take_number(reading, "end_time", &row->end_time) ||
           take_number(reading, "experiment_time", &row->experiment_time) ||
           take_number(reading, "batch_size", &row->batch_size) ||
           take_number(reading, "duration", &row->duration) ||
           take_number(reading, "selected", &row->selected) ||
           take_number(reading, "sample_delay", &row->sample_delay) ||
           take_number(reading, "total_delay", &row->total_delay) ||
           take_number(reading, "global_delay", &row->global_delay);
}

/* Whether the record that began at `offset` is of use. It counts one that is not. */
static bool is_sound(struct reading *reading, uint64_t offset, bool has_essentials)
{
    has_essentials &= !reading->lacks_field;
    if (json_is_whole(&reading->json) && (reading->has_bad_number || !has_essentials))
        import_skip(reading->rows.job, "byte %" PRIu64 ": %s", offset,
                    reading->has_bad_number ? "a number is malformed or out of range"
                                            : "a field is missing");
    return json_is_whole(&reading->json) && has_essentials && !reading->has_bad_number;
}

static struct error *read_experiment(struct reading *reading)
{
    struct json_reader *json = &reading->json;
    struct causal_experiment_row *row = &reading->rows.experiment;
    uint64_t offset = input_offset(json->input);
    int64_t speedup = NO_NUMBER;
    causal_import_start_experiment(&reading->rows);
    for (bool is_object = json_enter_object(json); is_object && json_next_key(json);) {
        if (take_experiment_number(reading, row) ||
            take_number(reading, "virtual_speedup", &speedup))
            continue;
        if (json_key_is(json, "scaling_factor")) {
            json_real(json, &row->scaling_factor);
        } else if (enters_object(reading, "selection")) {
            read_selection(reading, &row->selection);
        } else if (json_key_is(json, "progress_points") && json_enter_array(json)) {
            while (json_next_item(json)) {
                if (json_enter_object(json))
                    read_point(reading);
            }
        }
    }
    reading->has_bad_number |= speedup > 100;
    if (!is_sound(reading, offset, row->selection.name && speedup >= 0 && row->duration >= 0))
        return NULL;
    row->virtual_speedup = (int)speedup;
    return causal_import_add_experiment(&reading->rows);
}

static struct error *read_sample(struct reading *reading)
{
    struct json_reader *json = &reading->json;
    struct causal_sample_row sample = {.count = NO_NUMBER};
    struct causal_selection info = {0};
    uint64_t offset = input_offset(json->input);
    arena_free(&reading->rows.strings);
    for (bool is_object = json_enter_object(json); is_object && json_next_key(json);) {
        if (enters_object(reading, "info"))
            read_info(reading, &info);
        else
            (void)(take_number(reading, "count", &sample.count) ||
                   take_text(reading, "location", &sample.location) ||
                   take_json(reading, "dlinfo", &sample.dlinfo));
    }
    sample.place = info.place;
    sample.place.address = info.address_low;
    if (!sample.location)
        sample.location = name_of(reading, &sample.place, true);
    if (!sample.location)
        sample.location = "[unknown]";
    return is_sound(reading, offset, sample.count >= 0)
               ? causal_import_add_sample(&reading->rows, sample)
               : NULL;
}

static struct error *read_each(struct reading *reading, struct error *(*read)(struct reading *))
{
    for (bool is_array = json_enter_array(&reading->json);
         is_array && json_next_item(&reading->json);) {
        reading->has_bad_number = reading->lacks_field = false;
        TRY(read(reading));
    }
    return NULL;
}

static struct error *read_run(struct reading *reading)
{
    struct json_reader *json = &reading->json;
    struct causal_run_row *run = &reading->rows.run;
    uint64_t offset = input_offset(json->input);
    if (!json_enter_object(json)) {
        is_sound(reading, offset, false);
        return NULL;
    }
    causal_import_start_run(&reading->rows);
    while (json_next_key(json)) {
        if (json_key_is(json, "experiments"))
            TRY(read_each(reading, read_experiment));
        else if (json_key_is(json, "samples"))
            TRY(read_each(reading, read_sample));
        else
            (void)(take_number(reading, "startup_time", &run->startup_time) ||
                   take_number(reading, "runtime", &run->runtime));
    }
    causal_put_run(reading->rows.job->catalog, run);
    return import_make_room(reading->rows.job);
}

static bool finds_object(struct json_reader *json, const char *key, const char *former_key)
{
    while (json_find_key(json, key, former_key)) {
        if (json_enter_object(json))
            return true;
    }
    return false;
}

static struct error *read_rocprofsys(struct import_job *job)
{
    AUTO(reading_free) struct reading reading = {.rows.job = job, .json.input = job->input};
    struct json_reader *json = &reading.json;
    while (json_next_document(json)) {
        uint64_t offset = input_offset(job->input);
        bool is_object = json_enter_object(json), has_records = false;
        while (is_object && finds_object(json, "rocprofsys", "omnitrace")) {
            while (finds_object(json, "causal", NULL)) {
                for (; json_find_key(json, "records", NULL); has_records = true)
                    TRY(read_each(&reading, read_run));
            }
        }
        reading.has_bad_number = reading.lacks_field = false;
        is_sound(&reading, offset, has_records);
    }
    job->is_cut_short = json->is_cut_short;
    return json_fault(json);
}

static bool is_rocprofsys(const char *start, size_t size)
{
    struct input input = input_of_text("", start, size);
    AUTO(json_reader_free) struct json_reader json = {.input = &input};
    return json_next_document(&json) && json_peek(&json) == JSON_OBJECT &&
           json_enter_object(&json) && finds_object(&json, "rocprofsys", "omnitrace") &&
           finds_object(&json, "causal", NULL);
}

const struct importer rocprofsys_importer = {
    .name = "rocprofsys",
    .summary = "causal experiments: the experiments.json of rocprofiler-systems and Omnitrace",
    .recognizes = is_rocprofsys,
    .read = read_rocprofsys,
};
