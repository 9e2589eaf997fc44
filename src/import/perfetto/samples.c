#include "import/perfetto/samples.h"

#include "base/clock.h"
#include "import/perfetto/perf_events.h"
#include "import/perfetto/stacks.h"
#include "store/timeline.h"

enum {
    CPU_MODES = 6,
    UNWIND_ERRORS = 12,
    UNWIND_ERROR_NONE = 1,
    COUNTERS_ONLY_STACK = 1,
};

/* The fields of PerfSample. */
enum {
    CPU = 1,
    PID,
    TID,
    CALLSTACK,
    CPU_MODE,
    TIMEBASE_COUNT,
    FOLLOWER_COUNTS,
    UNWIND_ERROR = 16,
    RECORDS_LOST,
    SKIPPED_REASON,
    PRODUCER_EVENT,
    SAMPLE_FIELDS
};

enum sample_kind { NO_SAMPLE, NEEDS_STACK, MAY_LACK_STACK };

struct pf_samples {
    struct map sessions;  /* by sequence */
    struct map streams;   /* the lanes of the sampled events, by session and CPU */
    struct map followers; /* the lanes of the others, by that lane and event */
    struct proto_numbers numbers, deltas;
};

struct pf_samples *pf_samples_new(void)
{
    return NEW(struct pf_samples);
}

void pf_samples_free(struct pf_samples *samples)
{
    map_free(&samples->sessions);
    map_free(&samples->streams);
    map_free(&samples->followers);
    vector_free(&samples->numbers);
    vector_free(&samples->deltas);
    free(samples);
}

void pf_read_perf_defaults(struct pf_trace *trace, struct pf_defaults *defaults,
                           struct cursor *message)
{
    enum { TIMEBASE = 1, FOLLOWERS = 4 };
    defaults->perf_events.count = 0;
    vector_push(&defaults->perf_events, pf_plain_event(trace));
    PROTO_EACH (field, message) {
        if (field.number == TIMEBASE)
            defaults->perf_events.items[0] = pf_read_timebase(trace, proto_message(&field));
        else if (field.number == FOLLOWERS && defaults->perf_events.count <= PF_MOST_FOLLOWERS)
            vector_push(&defaults->perf_events, pf_read_follower(trace, proto_message(&field)));
    }
}

static void put_sample(struct pf_trace *trace, struct pf_sequence *sequence, const uint64_t *values,
                       bool has_error)
{
    uint64_t error = values[UNWIND_ERROR];
    if (has_error && (error == 0 || error >= UNWIND_ERRORS))
        error = UNWIND_ERROR_UNKNOWN;
    pf_put(trace, values[CALLSTACK] == COUNTERS_ONLY_STACK ? MAY_LACK_STACK : NEEDS_STACK);
    pf_put(trace, values[TIMEBASE_COUNT]);

    const struct proto_numbers *counts = &trace->samples->numbers;
    size_t events = sequence->defaults.perf_events.count;
    size_t followers = LEAST(counts->count, events ? events - 1 : 0);
    pf_put(trace, followers);
    for (size_t i = 0; i < followers; i++) {
        pf_put(trace, sequence->defaults.perf_events.items[i + 1]);
        pf_put(trace, counts->items[i]);
    }
    pf_put_id(trace, pf_stack(trace, sequence, values[CALLSTACK]));
    pf_put(trace, (uint32_t)values[PID]);
    pf_put(trace, (uint32_t)values[TID]);
    pf_put(trace, values[CPU_MODE] < CPU_MODES ? values[CPU_MODE] : CPU_MODE_UNKNOWN);
    pf_put(trace, error);
}

struct error *pf_read_perf_sample(struct pf_trace *trace, struct pf_sequence *sequence, int64_t ts,
                                  struct cursor *message)
{
    uint64_t values[SAMPLE_FIELDS] = {0};
    uint32_t present = 0;
    struct proto_numbers *counts = &trace->samples->numbers;
    counts->count = 0;
    PROTO_EACH (field, message) {
        if (field.number >= SAMPLE_FIELDS ||
            (field.number > FOLLOWER_COUNTS && field.number < UNWIND_ERROR)) {
            trace->unknown_fields++;
        } else if (field.number != FOLLOWER_COUNTS) {
            values[field.number] = field.value;
            present |= 1U << field.number;
        } else if (counts->count + field.size < 16 * (size_t)PF_MOST_FOLLOWERS &&
                   !proto_append_numbers(counts, &field, PROTO_VARINT)) {
            cursor_fail(message);
        }
    }
    if (message->failed)
        return NULL;
    catalog_count(trace->catalog, STAT_LOST_EVENTS, (uint32_t)values[RECORDS_LOST]);
    if (present & 1U << SKIPPED_REASON)
        pf_skip(trace, "its recorder gave the sample up");

    const struct pf_defaults *defaults = &sequence->defaults;
    pf_begin_record(trace, PF_RECORD_PERF);
    pf_put(trace, sequence->id);
    pf_put(trace, values[CPU] & INT32_MAX);
    pf_put(trace,
           defaults->perf_events.count ? defaults->perf_events.items[0] : pf_plain_event(trace));
    if (values[RECORDS_LOST] || present & (1U << SKIPPED_REASON | 1U << PRODUCER_EVENT))
        pf_put(trace, NO_SAMPLE);
    else
        put_sample(trace, sequence, values, present & 1U << UNWIND_ERROR);
    return pf_end_record(trace, ts);
}

uint32_t pf_session(struct pf_trace *trace, uint32_t sequence_id)
{
    struct pf_samples *samples = trace->samples;
    bool added;
    union map_value *session = map_insert(&samples->sessions, sequence_id, &added);
    if (added)
        session->number = (int64_t)samples->sessions.count - 1;
    return (uint32_t)session->number;
}

static uint32_t counter_lane(struct pf_trace *trace, struct map *lanes, uint64_t key,
                             const struct sample_row *sample, uint32_t event)
{
    bool added;
    union map_value *id = map_insert(lanes, key, &added);
    if (added) {
        struct lane_row lane = {.kind = "counter",
                                .name = pf_event_name(trace, event),
                                .process_id = NO_ID,
                                .thread_id = NO_ID};
        pf_expand(trace, strlen(lane.name));
        id->number = timeline_add_lane(trace->catalog, lane);
        catalog_add_row(trace->catalog, "INSERT INTO perf_counter_lane VALUES (?, ?, ?, ?)",
                        VALUES(number_value(id->number), id_value(sample->session_id),
                               number_value(sample->cpu),
                               number_value(lanes == &trace->samples->streams)));
    }
    return (uint32_t)id->number;
}

static void add_count(struct pf_trace *trace, uint32_t lane_id, uint64_t count)
{
    struct value value =
        count <= INT64_MAX ? number_value((int64_t)count) : real_value((double)count);
    timeline_add_reading(trace->catalog, lane_id, trace->ts, value);
}

void pf_add_perf_sample(struct pf_trace *trace, struct cursor *record)
{
    struct pf_samples *samples = trace->samples;
    struct sample_row sample = {
        .ts = trace->ts, .weight = 1, .stage_id = NO_ID, .has_session = true};
    sample.session_id = pf_session(trace, (uint32_t)proto_varint(record));
    sample.cpu = (int32_t)proto_varint(record);
    uint32_t event = (uint32_t)proto_varint(record);
    uint32_t lane_id =
        counter_lane(trace, &samples->streams, map_pair(sample.session_id, (uint32_t)sample.cpu),
                     &sample, event);
    enum sample_kind kind = proto_varint(record);
    if (kind == NO_SAMPLE)
        return;
    import_cover(trace->job, trace->ts);
    add_count(trace, lane_id, proto_varint(record));
    for (uint64_t left = proto_varint(record); left > 0; left--) {
        uint32_t follower = (uint32_t)proto_varint(record);
        add_count(trace,
                  counter_lane(trace, &samples->followers, map_pair(lane_id, follower), &sample,
                               follower),
                  proto_varint(record));
    }

    sample.callsite_id = pf_stack_callsite(trace, pf_take_id(record));
    if (sample.callsite_id == NO_ID && kind == NEEDS_STACK) {
        pf_skip(trace, "the sample's stack is not in the trace");
        return;
    }
    uint32_t pid = (uint32_t)proto_varint(record);
    sample.thread_id = pf_thread(trace, pid, (uint32_t)proto_varint(record));
    sample.cpu_mode = (uint8_t)proto_varint(record);
    sample.unwind_error = (uint8_t)proto_varint(record);
    sample.metric_id = pf_event_metric(trace, event);
    if (sample.unwind_error > UNWIND_ERROR_NONE)
        catalog_count(trace->catalog, STAT_CUT_STACKS, 1);
    catalog_add_sample(trace->catalog, &sample);
}

struct error *pf_read_streamed_samples(struct pf_trace *trace, struct pf_sequence *sequence,
                                       struct cursor *message)
{
    enum { CALLSTACKS = 1, DELTAS_US = 2, PRIORITY = 3, MOST_BYTES = 4 << 20 };
    struct proto_numbers *iids = &trace->samples->numbers, *deltas = &trace->samples->deltas;
    iids->count = deltas->count = 0;
    uint32_t priority = 0;
    if (message->size > MOST_BYTES)
        cursor_fail(message);
    PROTO_EACH (field, message) {
        if (field.number == PRIORITY)
            priority = (uint32_t)field.value;
        else if (field.number > PRIORITY)
            trace->unknown_fields++;
        else if (!proto_append_numbers(field.number == CALLSTACKS ? iids : deltas, &field,
                                       PROTO_VARINT))
            cursor_fail(message);
    }
    if (message->failed)
        return NULL;
    if (!sequence->has_thread) {
        pf_skip(trace, "its sequence has not named its thread");
        return NULL;
    }
    if (iids->count > deltas->count)
        pf_skip(trace, "some of its samples have no time");

    int64_t ts = sequence->thread_time_ns;
    pf_trace_time(trace, PF_MONOTONIC, ts, &ts);
    pf_begin_record(trace, PF_RECORD_STREAMED);
    pf_put(trace, sequence->pid);
    pf_put(trace, sequence->tid);
    pf_put(trace, priority);
    for (size_t i = 0; i < deltas->count; i++) {
        sequence->thread_time_ns =
            pf_add_scaled(sequence->thread_time_ns, deltas->items[i], MICROSECOND);
        if (i < iids->count) {
            pf_put(trace, deltas->items[i]);
            pf_put_id(trace, pf_stack(trace, sequence, iids->items[i]));
        }
    }
    return pf_end_record(trace, ts);
}

struct error *pf_add_streamed_samples(struct pf_trace *trace, struct cursor *record)
{
    struct sample_row sample = {
        .ts = trace->ts, .weight = 1, .stage_id = NO_ID, .cpu = -1, .is_no_event = true};
    uint32_t pid = (uint32_t)proto_varint(record);
    sample.thread_id = pf_thread(trace, pid, (uint32_t)proto_varint(record));
    int32_t priority = (int32_t)(uint32_t)proto_varint(record);
    while (cursor_left(record)) {
        sample.ts = pf_add_scaled(sample.ts, proto_varint(record), MICROSECOND);
        sample.callsite_id = pf_stack_callsite(trace, pf_take_id(record));
        if (sample.callsite_id == NO_ID || !pf_is_time(sample.ts)) {
            pf_skip(trace, "a sample's stack is not in the trace, or its time is out of range");
            continue;
        }
        import_cover(trace->job, sample.ts);
        sample.metric_id = pf_event_metric(trace, pf_plain_event(trace));
        catalog_add_sample(trace->catalog, &sample);
        vector_push(&catalog_batch(trace->catalog)->stack_samples,
                    {sample.ts, sample.callsite_id, sample.thread_id, priority});
        TRY(import_make_room(trace->job));
    }
    return NULL;
}
