#include "import/perfetto/events.h"

#include "base/clock.h"
#include "import/perfetto/args.h"
#include "import/perfetto/tracks.h"

#include <xxhash.h>

enum { MOST_REPEATS = 1 << 16 };

/* The fields of TrackEvent. */
enum {
    DELTA_US = 1,
    CATEGORY_IIDS = 3,
    LEGACY_EVENT = 6,
    TYPE = 9,
    NAME_IID = 10,
    TRACK_UUID = 11,
    EXTRA_VALUES = 12,
    ABSOLUTE_US = 16,
    CATEGORIES = 22,
    NAME = 23,
    COUNTER_VALUE = 30,
    EXTRA_UUIDS = 31,
    OLD_FLOW_IDS = 36,
    OLD_ENDING_FLOW_IDS = 42,
    REAL_COUNTER_VALUE = 44,
    EXTRA_REAL_UUIDS = 45,
    EXTRA_REAL_VALUES = 46,
    FLOW_IDS = 47,
    ENDING_FLOW_IDS = 48,
};

/* Those of its LegacyEvent, which is an event of Chrome's JSON. */
enum {
    LEGACY_NAME_IID = 1,
    PHASE = 2,
    DURATION_US = 3,
    UNSCOPED_ID = 6,
    ID_SCOPE = 7,
    BIND_ID = 8,
    LOCAL_ID = 10,
    GLOBAL_ID = 11,
    BINDS_TO_ENCLOSING = 12,
    FLOW_DIRECTION = 13,
    INSTANT_SCOPE = 14,
    OTHER_PID = 18,
    OTHER_TID = 19,
    LEGACY_FIELDS
};

enum list {
    CATEGORY_LIST,
    UUID_LIST,
    VALUE_LIST,
    REAL_UUID_LIST,
    REAL_VALUE_LIST,
    FLOW_LIST,
    ENDING_FLOW_LIST,
    LISTS
};

struct pf_event_reader {
    struct proto_numbers lists[LISTS];
    struct proto_writer categories, items;
};

struct event {
    struct pf_trace *trace;
    struct pf_sequence *sequence;
    struct pf_event_reader *reader;
    uint64_t present, legacy_present; /* bits, by field */
    uint64_t type, track_uuid, name_iid, time_us;
    uint32_t name, category, id_scope;
    struct value counter_value;
    const uint64_t *legacy; /* by field */
    char phase;
    size_t item_count; /* of the counters or flows in `items` */
};

static bool has(uint64_t present, uint32_t field)
{
    return present >> field & 1;
}

struct pf_event_reader *pf_event_reader_new(void)
{
    return NEW(struct pf_event_reader);
}

void pf_event_reader_free(struct pf_event_reader *reader)
{
    for (size_t i = 0; i < LISTS; i++)
        vector_free(&reader->lists[i]);
    vector_free(&reader->categories);
    vector_free(&reader->items);
    free(reader);
}

static void append(struct proto_numbers *numbers, const struct proto_field *field,
                   enum proto_wire wire, struct cursor *message)
{
    if (numbers->count + field->size > MOST_REPEATS || !proto_append_numbers(numbers, field, wire))
        cursor_fail(message);
}

void pf_read_event_defaults(struct pf_defaults *defaults, struct cursor *message)
{
    PROTO_EACH (field, message) {
        if (field.number == TRACK_UUID)
            defaults->track_uuid = field.value;
        else if (field.number == EXTRA_UUIDS)
            append(&defaults->counter_uuids, &field, PROTO_VARINT, message);
        else if (field.number == EXTRA_REAL_UUIDS)
            append(&defaults->real_counter_uuids, &field, PROTO_VARINT, message);
    }
}

static void add_category(struct event *event, const void *bytes, size_t size)
{
    struct proto_writer *categories = &event->reader->categories;
    if (categories->count + size > MOST_REPEATS)
        return;
    if (categories->count > 0)
        vector_append(categories, ",", 1);
    vector_append(categories, bytes, size);
}

static void read_legacy(struct event *event, uint64_t *values, struct cursor legacy,
                        struct cursor *message)
{
    memset(values, 0, LEGACY_FIELDS * sizeof *values);
    event->legacy = values;
    PROTO_EACH (field, &legacy) {
        if (field.number == ID_SCOPE)
            event->id_scope = pf_field_text_id(event->trace, &field);
        if (field.number < LEGACY_FIELDS) {
            values[field.number] = field.value;
            event->legacy_present |= UINT64_C(1) << field.number;
        }
    }
    if (legacy.failed)
        cursor_fail(message);
}

static void read_fields(struct event *event, uint64_t *legacy_values, struct cursor *message)
{
    struct proto_numbers *lists = event->reader->lists;
    PROTO_EACH (field, message) {
        event->present |= field.number < 64 ? UINT64_C(1) << field.number : 0;
        switch (field.number) {
        case TYPE:
            event->type = field.value;
            break;
        case TRACK_UUID:
            event->track_uuid = field.value;
            break;
        case NAME_IID:
            event->name_iid = field.value;
            break;
        case NAME:
            event->name = pf_field_text_id(event->trace, &field);
            break;
        case DELTA_US:
        case ABSOLUTE_US:
            event->time_us = field.value;
            break;
        case CATEGORIES:
            add_category(event, field.bytes, field.size);
            break;
        case COUNTER_VALUE:
            event->counter_value = number_value((int64_t)field.value);
            break;
        case REAL_COUNTER_VALUE:
            event->counter_value = real_value(proto_real(&field));
            break;
        case LEGACY_EVENT:
            read_legacy(event, legacy_values, proto_message(&field), message);
            break;
        case CATEGORY_IIDS:
            append(&lists[CATEGORY_LIST], &field, PROTO_VARINT, message);
            break;
        case EXTRA_UUIDS:
        case EXTRA_REAL_UUIDS:
            append(&lists[field.number == EXTRA_UUIDS ? UUID_LIST : REAL_UUID_LIST], &field,
                   PROTO_VARINT, message);
            break;
        case EXTRA_VALUES:
            append(&lists[VALUE_LIST], &field, PROTO_VARINT, message);
            break;
        case EXTRA_REAL_VALUES:
            append(&lists[REAL_VALUE_LIST], &field, PROTO_FIXED64, message);
            break;
        case OLD_FLOW_IDS:
        case FLOW_IDS:
            append(&lists[FLOW_LIST], &field,
                   field.number == FLOW_IDS ? PROTO_FIXED64 : PROTO_VARINT, message);
            break;
        case OLD_ENDING_FLOW_IDS:
        case ENDING_FLOW_IDS:
            append(&lists[ENDING_FLOW_LIST], &field,
                   field.number == ENDING_FLOW_IDS ? PROTO_FIXED64 : PROTO_VARINT, message);
            break;
        default:
            event->trace->unknown_fields += !pf_read_args(event->trace, event->sequence, &field);
        }
    }
}

static uint32_t interned_text_id(struct event *event, enum pf_table table, uint64_t iid)
{
    return pf_entry_text_id(event->trace, pf_entry(event->sequence->interned, table, iid));
}

static void resolve_names(struct event *event)
{
    struct pf_trace *trace = event->trace;
    uint64_t iid = event->name_iid ? event->name_iid : event->legacy[LEGACY_NAME_IID];
    if (iid && event->name == NO_ID)
        event->name = interned_text_id(event, PF_EVENT_NAMES, iid);

    const struct proto_numbers *iids = &event->reader->lists[CATEGORY_LIST];
    const struct proto_writer *categories = &event->reader->categories;
    if (iids->count == 1 && categories->count == 0) {
        event->category = interned_text_id(event, PF_EVENT_CATEGORIES, iids->items[0]);
        return;
    }
    VECTOR_EACH (category_iid, iids) {
        uint32_t text = interned_text_id(event, PF_EVENT_CATEGORIES, *category_iid);
        if (text != NO_ID)
            add_category(event, pf_text_of(trace, text), trace->texts.keys.items[text].size);
    }
    if (categories->count > 0 && pf_expand(trace, categories->count))
        event->category = pf_text_id(trace, categories->items, categories->count);
}

/* NO_NUMBER if it has none. */
static int64_t time_of(struct event *event, int64_t packet_ts)
{
    struct pf_sequence *sequence = event->sequence;
    int64_t ts;
    if (has(event->present, DELTA_US)) {
        if (!sequence->has_thread_time)
            return NO_NUMBER;
        ts = sequence->thread_time_ns =
            pf_add_scaled(sequence->thread_time_ns, event->time_us, MICROSECOND);
    } else if (event->time_us) {
        ts = pf_add_scaled(0, event->time_us, MICROSECOND);
    } else {
        return packet_ts;
    }
    pf_trace_time(event->trace, PF_MONOTONIC, ts, &ts);
    return ts;
}

/* The track that it names, or else its thread's. */
static uint32_t usual_track(struct event *event)
{
    const struct pf_sequence *sequence = event->sequence;
    const uint64_t *legacy = event->legacy;
    bool has_uuid = has(event->present, TRACK_UUID);
    uint64_t uuid = has_uuid ? event->track_uuid : sequence->defaults.track_uuid;
    bool has_other_pid = has(event->legacy_present, OTHER_PID);
    bool has_other_tid = has(event->legacy_present, OTHER_TID);
    bool is_threads = sequence->has_thread && (!has_uuid || !event->type);
    if (uuid || !(is_threads || has_other_pid || (has_other_tid && sequence->has_thread)))
        return pf_track(event->trace, uuid);
    struct pf_implied_track key = {.owner = PF_THREAD, .pid = sequence->pid, .tid = sequence->tid};
    if (has_other_pid)
        key.pid = key.tid = (uint32_t)legacy[OTHER_PID];
    if (has_other_tid)
        key.tid = (uint32_t)legacy[OTHER_TID];
    return pf_implied_track(event->trace, key);
}

static uint64_t legacy_id(const struct event *event)
{
    const uint64_t *legacy = event->legacy;
    return legacy[UNSCOPED_ID] ? legacy[UNSCOPED_ID]
           : legacy[GLOBAL_ID] ? legacy[GLOBAL_ID]
                               : legacy[LOCAL_ID];
}

static bool is_among(char phase, const char *phases)
{
    return phase && strchr(phases, phase);
}

static uint32_t track_of(struct event *event)
{
    enum { GLOBAL_SCOPE = 1, PROCESS_SCOPE = 2 };
    uint32_t track = usual_track(event);
    if (!event->legacy_present)
        return track;
    struct pf_implied_track key = {.pid = event->sequence->pid};
    bool has_process = pf_track_pid(event->trace, track, &key.pid) || event->sequence->has_thread;
    uint64_t scope = is_among(event->phase, "iI") ? event->legacy[INSTANT_SCOPE] : 0;
    bool is_own = scope == PROCESS_SCOPE;
    if (is_among(event->phase, "benSTpF")) {
        key.is_async = true;
        key.async_id = legacy_id(event);
        key.async_group = is_among(event->phase, "ben") ? event->category : event->name;
        key.async_scope = event->id_scope;
        is_own = has(event->legacy_present, LOCAL_ID);
    } else if (scope != GLOBAL_SCOPE && scope != PROCESS_SCOPE) {
        return track;
    }
    key.owner = is_own && has_process ? PF_PROCESS : PF_NO_OWNER;
    key.pid = key.owner ? key.pid : 0;
    return pf_implied_track(event->trace, key);
}

/* Puts the count of the items, and then those. */
static void put_items(struct event *event)
{
    struct proto_writer *items = &event->reader->items;
    pf_put(event->trace, event->item_count);
    if (items->count > 0)
        vector_append(&event->trace->record, items->items, items->count);
    event->item_count = items->count = 0;
}

static void add_counter(struct event *event, uint32_t track, struct value value)
{
    event->item_count++;
    proto_put_varint(&event->reader->items, track);
    pf_put_number(&event->reader->items,
                  pf_counter_value(event->trace, event->sequence, track, value));
}

static void add_extra_counters(struct event *event, bool are_real)
{
    const struct pf_defaults *defaults = &event->sequence->defaults;
    const struct proto_numbers *lists = event->reader->lists;
    const struct proto_numbers *values = &lists[are_real ? REAL_VALUE_LIST : VALUE_LIST];
    const struct proto_numbers *uuids = &lists[are_real ? REAL_UUID_LIST : UUID_LIST];
    if (uuids->count == 0)
        uuids = are_real ? &defaults->real_counter_uuids : &defaults->counter_uuids;
    for (size_t i = 0; i < values->count && i < uuids->count; i++)
        add_counter(event, pf_track(event->trace, uuids->items[i]),
                    (struct value){.number = (int64_t)values->items[i], .is_real = are_real});
}

static void add_flow(struct event *event, enum pf_flow_step step, uint64_t id)
{
    event->item_count++;
    proto_put_varint(&event->reader->items, step);
    proto_put_varint(&event->reader->items, id);
}

static void add_flows(struct event *event)
{
    enum { FLOW_IN = 1, FLOW_OUT = 2, FLOW_THROUGH = 3 };
    VECTOR_EACH (id, &event->reader->lists[FLOW_LIST])
        add_flow(event, PF_FLOW_STEP, *id);
    VECTOR_EACH (id, &event->reader->lists[ENDING_FLOW_LIST])
        add_flow(event, PF_FLOW_END, *id);
    uint64_t direction = event->legacy[FLOW_DIRECTION];
    if (direction >= FLOW_IN && direction <= FLOW_THROUGH)
        add_flow(event, direction == FLOW_OUT ? PF_FLOW_START : PF_FLOW_STEP,
                 event->legacy[BIND_ID]);
    if (!event->legacy_present || !is_among(event->phase, "stf"))
        return;
    const uint64_t identity[] = {legacy_id(event), event->category, event->name};
    enum pf_flow_step end = event->legacy[BINDS_TO_ENCLOSING] ? PF_FLOW_END : PF_FLOW_END_AT_NEXT;
    add_flow(event,
             event->phase == 's'   ? PF_FLOW_START
             : event->phase == 't' ? PF_FLOW_STEP
                                   : end,
             XXH3_64bits(identity, sizeof identity));
}

static enum pf_action action_of(char phase)
{
    switch (phase) {
    case 'B':
    case 'b':
    case 'S':
        return PF_BEGIN;
    case 'E':
    case 'e':
    case 'F':
        return PF_END;
    case 's':
    case 't':
    case 'f':
        return PF_ONLY_FLOW;
    default:
        return is_among(phase, "XiIRnTp") ? PF_COMPLETE : PF_ONLY_COUNT;
    }
}

static void put_event(struct event *event)
{
    enum { TYPE_COUNTER = 4 };
    static const char phases[] = {0, 'B', 'E', 'i'};
    struct pf_trace *trace = event->trace;
    event->phase = (char)(has(event->legacy_present, PHASE) ? event->legacy[PHASE] & 0x7f
                          : event->type < COUNT_OF(phases)  ? (uint64_t)phases[event->type]
                                                            : 0);
    enum pf_action action = action_of(event->phase);
    pf_begin_record(trace, PF_RECORD_EVENT);
    pf_put(trace, action);
    if (event->type == TYPE_COUNTER &&
        (has(event->present, COUNTER_VALUE) || has(event->present, REAL_COUNTER_VALUE)))
        add_counter(event, usual_track(event), event->counter_value);
    else if (action == PF_ONLY_COUNT)
        pf_skip(trace, "it is a kind of track event that tare does not read");
    if (has(event->present, EXTRA_VALUES))
        add_extra_counters(event, false);
    if (has(event->present, EXTRA_REAL_VALUES))
        add_extra_counters(event, true);
    put_items(event);
    if (action == PF_ONLY_COUNT)
        return;

    resolve_names(event);
    pf_put(trace, track_of(event));
    pf_put_id(trace, event->name);
    pf_put_id(trace, event->category);
    pf_put(trace, event->phase == 'X' ? event->legacy[DURATION_US] * MICROSECOND : 0);
    add_flows(event);
    put_items(event);
    vector_append(&trace->record, pf_arg_list(trace)->items, pf_arg_list(trace)->count);
}

struct error *pf_read_event(struct pf_trace *trace, struct pf_sequence *sequence, int64_t ts,
                            struct cursor *message)
{
    static const uint64_t no_legacy[LEGACY_FIELDS];
    struct pf_event_reader *reader = trace->event_reader;
    for (size_t i = 0; i < LISTS; i++)
        reader->lists[i].count = 0;
    reader->categories.count = pf_arg_list(trace)->count = 0;
    uint64_t legacy[LEGACY_FIELDS];
    struct event event = {.trace = trace,
                          .sequence = sequence,
                          .reader = reader,
                          .name = NO_ID,
                          .category = NO_ID,
                          .id_scope = NO_ID,
                          .legacy = no_legacy};
    read_fields(&event, legacy, message);
    if (message->failed)
        return NULL;
    ts = time_of(&event, ts);
    if (ts == NO_NUMBER) {
        pf_skip(trace, "its event has no time");
        return NULL;
    }
    put_event(&event);
    return pf_end_record(trace, ts);
}
