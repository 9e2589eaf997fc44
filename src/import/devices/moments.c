/* Hands a trace's records on in order of time, and those of one moment from the outside in. */
#include "import/devices/assembly.h"

/* More records than this at one time are put in order in several lots. */
enum { MOST_AT_ONCE = 100000 };

struct held_record {
    int64_t length; /* -1 for what is no span, which comes after the spans that it may be in */
    int64_t role;
    size_t offset, size;
};

struct moment {
    int64_t ts;
    struct proto_writer bytes;
    VECTOR(struct held_record) records;
    VECTOR(struct label) labels;
    VECTOR(struct value) values;
};

static void moment_free(struct moment *moment)
{
    vector_free(&moment->bytes);
    vector_free(&moment->records);
    vector_free(&moment->labels);
    vector_free(&moment->values);
}

static void add_labels(struct assembly *assembly, struct moment *moment, struct cursor *record)
{
    moment->labels.count = 0;
    while (cursor_left(record) > 0) {
        const char *key = text_of(assembly->trace, take_number(record));
        vector_push(&moment->labels, {key, take_value(record)});
    }
    timeline_add_labels(assembly->catalog, moment->labels.items, moment->labels.count);
}

static void add_row(struct assembly *assembly, struct moment *moment, struct cursor *record)
{
    const char *sql = take_pointer(record);
    moment->values.count = 0;
    vector_push(&moment->values, id_value(catalog_source_id(assembly->catalog)));
    while (cursor_left(record) > 0)
        vector_push(&moment->values, take_value(record));
    catalog_add_row(assembly->catalog, sql, moment->values.items, moment->values.count);
}

static void add_reading(struct assembly *assembly, int64_t ts, struct cursor *record)
{
    uint32_t lane_id = place_lane(assembly, take_number(record), NO_NUMBER, NO_NUMBER)->id;
    timeline_add_reading(assembly->catalog, lane_id, ts, take_value(record));
    import_cover(assembly->job, ts);
}

static struct error *add_sample(struct assembly *assembly, int64_t ts, struct cursor *record)
{
    if (!assembly->samples.name)
        assembly->samples = weights_add_metric(assembly->job, "samples", "count");
    int64_t track = take_number(record), call_chain = take_number(record);
    struct sample_row sample =
        weights_sample(stack_of_chain(assembly, call_chain), take_number(record));
    sample.ts = ts;
    sample.thread_id = place_thread(assembly, track);
    import_cover(assembly->job, ts);
    return weights_add(assembly->job, &assembly->samples, sample);
}

static struct error *hand_on(struct assembly *assembly, struct moment *moment, struct cursor record)
{
    int64_t ts = moment->ts + assembly->trace->facts.time_shift;
    switch (take_number(&record)) {
    case RECORD_LABELS:
        add_labels(assembly, moment, &record);
        break;
    case RECORD_BULK_ROW:
        write_row_of(assembly, &record, catalog_source_id(assembly->catalog));
        break;
    case RECORD_ROW:
        add_row(assembly, moment, &record);
        break;
    case RECORD_CALL:
        spans_add_call(assembly, ts, &record);
        break;
    case RECORD_WORK:
        spans_add_work(assembly, ts, &record);
        break;
    case RECORD_FLOW:
        spans_add_flow(assembly, ts, &record);
        break;
    case RECORD_ALLOCATION:
        spans_add_allocation(assembly, ts, &record);
        break;
    case RECORD_SAMPLE:
        TRY(add_sample(assembly, ts, &record));
        break;
    default:
        add_reading(assembly, ts, &record);
    }
    return assembly_check(assembly);
}

static void measure(const struct moment *moment, struct held_record *held)
{
    struct cursor record = cursor_over(moment->bytes.items + held->offset, held->size);
    int64_t tag = take_number(&record);
    held->length = -1;
    if (tag == RECORD_CALL) {
        struct host_call call;
        take_numbers(&record, &call, sizeof call);
        held->length = call.dur < 0 ? INT64_MAX : call.dur;
        held->role = call.role;
    } else if (tag == RECORD_WORK) {
        struct device_work work;
        take_numbers(&record, &work, sizeof work);
        held->length = work.dur < 0 ? INT64_MAX : work.dur;
        held->role = ROLE_OTHER;
    }
}

static int compare_held(const void *left, const void *right)
{
    const struct held_record *a = left, *b = right;
    if (a->length != b->length)
        return COMPARE(b->length, a->length);
    return a->role != b->role ? COMPARE(a->role, b->role) : COMPARE(a->offset, b->offset);
}

static struct error *end_moment(struct assembly *assembly, struct moment *moment)
{
    for (size_t i = 0; moment->records.count > 1 && i < moment->records.count; i++)
        measure(moment, &moment->records.items[i]);
    vector_sort(&moment->records, compare_held);
    VECTOR_EACH (held, &moment->records)
        TRY(hand_on(assembly, moment, cursor_over(moment->bytes.items + held->offset, held->size)));
    moment->records.count = moment->bytes.count = 0;
    return NULL;
}

struct error *moments_replay(struct assembly *assembly)
{
    AUTO(moment_free) struct moment moment = {0};
    int64_t ts;
    struct cursor record;
    struct error *error = NULL;
    while (sorter_next(assembly->trace->events, &ts, &record, &error)) {
        if (ts == BEFORE_ALL_TIMES) {
            TRY(hand_on(assembly, &moment, record));
            continue;
        }
        if (ts != moment.ts || moment.records.count == MOST_AT_ONCE)
            TRY(end_moment(assembly, &moment));
        moment.ts = ts;
        vector_push(&moment.records, {.offset = moment.bytes.count, .size = record.size});
        vector_append(&moment.bytes, record.bytes, record.size);
    }
    return error ? error : end_moment(assembly, &moment);
}
