#include "import/perfetto/packets.h"

#include "import/perfetto/clocks.h"
#include "import/perfetto/events.h"
#include "import/perfetto/samples.h"
#include "import/perfetto/tracks.h"
#include "import/perfetto/weighed_samples.h"

enum { STATE_CLEARED = 1, NEEDS_STATE = 2 };

/* Smaller than a field, as a packet is zeroed often. */
struct part {
    const uint8_t *bytes;
    size_t size;
};

struct packet {
    uint64_t timestamp, flags;
    uint32_t sequence_id, clock_id;
    bool has_timestamp, has_clock_id, follows_loss;
    uint32_t unknown_field; /* the last */
    uint32_t payload_field;
    struct part payload, defaults, interned;
};

bool pf_handler_takes(const struct pf_handler *handler, uint32_t field)
{
    for (size_t i = 0; i < COUNT_OF(handler->fields); i++) {
        if (handler->fields[i] == field)
            return true;
    }
    return false;
}

static bool is_handled(uint32_t field, bool only_with_interned)
{
    for (const struct pf_handler *const *handler = pf_handlers; *handler; handler++) {
        if (pf_handler_takes(*handler, field) && (!only_with_interned || (*handler)->uses_interned))
            return true;
    }
    return false;
}

/* It tells how the trace was recorded, and nothing of what happened. */
static bool is_bookkeeping(uint32_t field)
{
    static const uint8_t fields[] = {
        PF_TRUSTED_UID,
        79, /* trusted_pid */
        87, /* first_packet_on_sequence */
        98, /* machine_id */
        33, /* trace_config */
        35, /* trace_stats */
        36, /* synchronization_marker */
        45, /* system_info */
        46, /* trigger */
        51, /* chrome_metadata */
        67, /* cpu_info */
        69, /* service_event */
        72, /* extension_descriptor */
        78, /* ui_state */
        89, /* trace_uuid */
    };
    return field <= UINT8_MAX && memchr(fields, (int)field, sizeof fields);
}

static void read_fields(struct pf_trace *trace, struct cursor *message, struct packet *packet)
{
    PROTO_EACH (field, message) {
        switch (field.number) {
        case PF_TIMESTAMP:
            packet->timestamp = field.value;
            packet->has_timestamp = true;
            break;
        case PF_CLOCK_ID:
            packet->clock_id = (uint32_t)field.value;
            packet->has_clock_id = true;
            break;
        case PF_SEQUENCE_ID:
            packet->sequence_id = (uint32_t)field.value;
            break;
        case PF_SEQUENCE_FLAGS:
            packet->flags |= field.value;
            break;
        case PF_STATE_CLEARED:
            packet->flags |= field.value ? STATE_CLEARED : 0;
            break;
        case PF_PREVIOUS_DROPPED:
            packet->follows_loss = field.value;
            break;
        case PF_DEFAULTS:
            packet->defaults = (struct part){field.bytes, field.size};
            break;
        case PF_INTERNED_DATA:
            packet->interned = (struct part){field.bytes, field.size};
            break;
        case PF_TRUSTED_UID:
            break;
        case PF_PROCESS_TREE:
        case PF_CLOCK_SNAPSHOT:
        case PF_TRACK_EVENT:
        case PF_PROCESS_DESCRIPTOR:
        case PF_THREAD_DESCRIPTOR:
        case PF_ZLIB_PACKETS:
        case PF_STREAMING_PROFILE:
        case PF_TRACK_DESCRIPTOR:
        case PF_MODULE_SYMBOLS:
        case PF_PERF_SAMPLE:
        case PF_ZSTD_PACKETS:
        case PF_STACK_SAMPLE:
            packet->payload_field = field.number;
            packet->payload = (struct part){field.bytes, field.size};
            break;
        default:
            if (is_bookkeeping(field.number))
                break;
            if (is_handled(field.number, false)) {
                packet->payload_field = field.number;
                packet->payload = (struct part){field.bytes, field.size};
            } else {
                packet->unknown_field = field.number;
                trace->unknown_fields++;
            }
        }
    }
}

static bool read_defaults(struct pf_trace *trace, struct pf_defaults *defaults,
                          struct cursor message)
{
    enum { OF_EVENTS = 11, OF_PERF_SAMPLES = 12, OF_STACK_SAMPLES = 100 };
    pf_defaults_free(defaults);
    PROTO_EACH (field, &message) {
        struct cursor part = proto_message(&field);
        if (field.number == PF_CLOCK_ID)
            defaults->clock_id = (uint32_t)field.value;
        else if (field.number == OF_EVENTS)
            pf_read_event_defaults(defaults, &part);
        else if (field.number == OF_PERF_SAMPLES)
            pf_read_perf_defaults(trace, defaults, &part);
        else if (field.number == OF_STACK_SAMPLES)
            pf_read_weighed_defaults(trace, defaults, &part);
        if (part.failed)
            return false;
    }
    return !message.failed;
}

static void update_sequence(struct pf_trace *trace, struct pf_sequence *sequence,
                            const struct packet *packet)
{
    if (packet->flags & STATE_CLEARED)
        pf_sequence_clear(trace, sequence);
    else if (packet->follows_loss)
        sequence->is_valid = sequence->has_thread_time = false;
    if (packet->defaults.bytes &&
        !read_defaults(trace, &sequence->defaults,
                       cursor_over(packet->defaults.bytes, packet->defaults.size)))
        pf_skip(trace, "its defaults are malformed");
    if (packet->interned.bytes && sequence->is_valid &&
        !pf_read_interned(&sequence->interned,
                          cursor_over(packet->interned.bytes, packet->interned.size)))
        pf_skip(trace, "its interned data is malformed");
}

static bool find_time(struct pf_trace *trace, const struct pf_sequence *sequence,
                      const struct packet *packet, int64_t *ts)
{
    uint32_t clock_id = packet->has_clock_id ? packet->clock_id : sequence->defaults.clock_id;
    *ts = packet->has_timestamp ? (int64_t)packet->timestamp : trace->latest_ts;
    if (packet->has_timestamp && clock_id &&
        !pf_packet_time(trace, sequence->id, clock_id, packet->timestamp, ts))
        return false;
    if (pf_is_time(*ts))
        trace->latest_ts = GREATEST(trace->latest_ts, *ts);
    return true;
}

/* For what the second pass reads from the payload itself. */
static struct error *put_payload(struct pf_trace *trace, struct pf_sequence *sequence,
                                 const struct packet *packet, int64_t ts)
{
    pf_begin_record(trace, PF_RECORD_PAYLOAD);
    pf_put(trace, packet->payload_field);
    pf_put(trace, sequence->id);
    pf_put_id(trace,
              is_handled(packet->payload_field, true) ? pf_keep_interned(trace, sequence) : NO_ID);
    vector_append(&trace->record, packet->payload.bytes, packet->payload.size);
    return pf_end_record(trace, ts);
}

static struct error *read_payload(struct pf_trace *trace, struct pf_sequence *sequence,
                                  const struct packet *packet, int64_t ts, struct cursor *message)
{
    switch (packet->payload_field) {
    case PF_PERF_SAMPLE:
        return pf_read_perf_sample(trace, sequence, ts, message);
    case PF_TRACK_EVENT:
        return pf_read_event(trace, sequence, packet->has_timestamp ? ts : NO_NUMBER, message);
    case PF_STACK_SAMPLE:
        return pf_read_weighed_sample(trace, sequence, ts, message);
    case PF_STREAMING_PROFILE:
        return pf_read_streamed_samples(trace, sequence, message);
    case PF_TRACK_DESCRIPTOR:
        if (pf_read_track_descriptor(trace, sequence, *message))
            break;
        cursor_fail(message);
        return NULL;
    case PF_THREAD_DESCRIPTOR:
        if (sequence->is_valid)
            pf_set_sequence_thread(sequence, *message);
        break;
    default:
        break;
    }
    return put_payload(trace, sequence, packet, ts);
}

static struct error *read_in_sequence(struct pf_trace *trace, struct pf_sequence *sequence,
                                      const struct packet *packet)
{
    update_sequence(trace, sequence, packet);
    struct cursor message = cursor_over(packet->payload.bytes, packet->payload.size);
    int64_t ts;
    if (packet->payload_field == PF_CLOCK_SNAPSHOT) {
        message.failed = !pf_read_clock_snapshot(trace, sequence->id, message);
    } else if (packet->flags & NEEDS_STATE && !sequence->is_valid) {
        pf_skip(trace, "it needs the state of its sequence, which was lost");
    } else if (!find_time(trace, sequence, packet, &ts)) {
        if (packet->payload_field)
            pf_skip(trace, "no snapshot ties its clock to the trace's");
    } else if (packet->payload_field) {
        TRY(read_payload(trace, sequence, packet, ts, &message));
    }
    if (message.failed)
        pf_skip(trace, "its payload is malformed");
    return NULL;
}

static void skip_unknown(struct pf_trace *trace, uint32_t field)
{
    static const char *const kinds[] = {
        [1] = "ftrace events",      [5] = "Chrome's old events",  [7] = "system statistics",
        [9] = "process statistics", [34] = "ftrace's statistics", [39] = "Android's log"};
    unsigned long long offset = trace->offset;
    if (field < COUNT_OF(kinds) && kinds[field])
        import_skip(trace->job, "byte %llu: tare does not read %s", offset, kinds[field]);
    else
        import_skip(trace->job, "byte %llu: tare does not read field %u of a packet", offset,
                    field);
}

struct error *pf_read_packet(struct pf_trace *trace, struct cursor message,
                             struct proto_field *compressed)
{
    struct packet packet = {0};
    read_fields(trace, &message, &packet);
    if (message.failed || (packet.payload_field && !packet.payload.bytes)) {
        pf_skip(trace, "the packet is malformed");
        return NULL;
    }
    if (packet.payload_field == PF_ZLIB_PACKETS || packet.payload_field == PF_ZSTD_PACKETS) {
        *compressed = (struct proto_field){packet.payload_field, PROTO_BYTES, 0,
                                           packet.payload.bytes, packet.payload.size};
        return NULL;
    }
    trace->packets++;
    if (packet.unknown_field)
        skip_unknown(trace, packet.unknown_field);
    struct pf_sequence *sequence = pf_sequence(trace, packet.sequence_id);
    if (!sequence)
        return error_new("%s: by byte %llu it has over %d sequences of packets, which is the limit",
                         trace->job->input->name, (unsigned long long)trace->offset,
                         PF_MOST_SEQUENCES);
    return read_in_sequence(trace, sequence, &packet);
}
