/* Perfetto's traces: how one is recognized, and the order of the work. */
#include "import/perfetto/args.h"
#include "import/perfetto/clocks.h"
#include "import/perfetto/events.h"
#include "import/perfetto/packets.h"
#include "import/perfetto/perf_events.h"
#include "import/perfetto/samples.h"
#include "import/perfetto/stacks.h"
#include "import/perfetto/tasks.h"
#include "import/perfetto/tracks.h"
#include "import/perfetto/weighed_samples.h"

enum { SORT_MEMORY = 48 << 20 };

/* Text can start with a blank line, and go on like a packet by chance. */
static bool is_text(const char *start, size_t size)
{
    for (size_t at = 0; at < size; at++) {
        if ((uint8_t)start[at] < ' ' && !(start[at] >= '\t' && start[at] <= '\r'))
            return false;
    }
    return true;
}

enum verdict { UNSURE, IS_PACKET, IS_OTHER };

/* The first message of a pprof file has numbers in fields 1 and 2, where a packet has messages. */
static enum verdict judge_packet(struct cursor packet, bool is_cut)
{
    enum verdict verdict = UNSURE;
    while (cursor_left(&packet)) {
        struct cursor head = packet;
        uint64_t tag = proto_varint(&head), number = tag >> 3;
        struct proto_field field;
        if (head.failed || (!proto_next(&packet, &field) && !is_cut))
            return is_cut ? verdict : IS_OTHER;
        if (number <= PF_PROCESS_TREE && (tag & 7) != PROTO_BYTES)
            return IS_OTHER;
        if (number > 0 && ((tag & 7) == PROTO_BYTES || (tag & 7) == PROTO_VARINT))
            verdict = IS_PACKET;
    }
    return verdict;
}

static bool recognizes(const char *start, size_t size)
{
    enum { PACKET_TAG = 1 << 3 | PROTO_BYTES };
    struct cursor file = cursor_over(start, size);
    enum verdict verdict = UNSURE;
    while (verdict == UNSURE && cursor_u8(&file) == PACKET_TAG) {
        uint64_t length = proto_varint(&file);
        bool is_cut = length > cursor_left(&file);
        verdict = judge_packet(cursor_part(&file, is_cut ? cursor_left(&file) : length), is_cut);
    }
    return verdict == IS_PACKET && !is_text(start, LEAST(size, (size_t)IMPORT_SIGN_SIZE));
}

static struct error *run_handlers(struct pf_trace *trace, const struct pf_packet *packet,
                                  bool *is_whole)
{
    for (size_t i = 0; pf_handlers[i]; i++) {
        if (!pf_handler_takes(pf_handlers[i], packet->field))
            continue;
        if (!trace->handler_states[i])
            trace->handler_states[i] = pf_handlers[i]->open(trace);
        struct pf_packet copy = *packet;
        TRY(pf_handlers[i]->read(trace->handler_states[i], &copy));
        *is_whole &= !copy.payload.failed;
    }
    return NULL;
}

static struct error *add_payload(struct pf_trace *trace, struct cursor *record)
{
    struct pf_packet packet = {.field = (uint32_t)proto_varint(record), .ts = trace->ts};
    packet.sequence_id = (uint32_t)proto_varint(record);
    packet.interned = pf_kept_interned(trace, packet.sequence_id, pf_take_id(record));
    packet.payload = cursor_part(record, cursor_left(record));
    bool is_whole = true;
    if (packet.field == PF_PROCESS_TREE)
        is_whole = pf_read_process_tree(trace, packet.payload);
    else if (packet.field == PF_PROCESS_DESCRIPTOR)
        is_whole = pf_read_process_descriptor(trace, packet.payload);
    else if (packet.field == PF_THREAD_DESCRIPTOR)
        is_whole = pf_read_thread_descriptor(trace, packet.payload);
    else if (packet.field == PF_MODULE_SYMBOLS)
        is_whole = pf_read_symbols(trace, packet.payload);
    else if (packet.field == PF_TRACK_DESCRIPTOR)
        pf_add_described_track(trace, packet.payload);
    TRY(run_handlers(trace, &packet, &is_whole));
    if (!is_whole)
        pf_skip(trace, "its payload is malformed");
    return NULL;
}

static struct error *add_rows(struct pf_trace *trace)
{
    trace->is_sorted = true;
    struct cursor record;
    struct error *error;
    while (sorter_next(trace->sorter, &trace->ts, &record, &error)) {
        enum pf_record_kind kind = proto_varint(&record);
        if (kind == PF_RECORD_EVENT)
            pf_add_event(trace, &record);
        else if (kind == PF_RECORD_PERF)
            pf_add_perf_sample(trace, &record);
        else if (kind == PF_RECORD_WEIGHED)
            pf_add_weighed_sample(trace, &record);
        else
            TRY(kind == PF_RECORD_STREAMED ? pf_add_streamed_samples(trace, &record)
                                           : add_payload(trace, &record));
        TRY(pf_check_expansion(trace));
        TRY(import_make_room(trace->job));
    }
    return error;
}

static struct error *finish(struct pf_trace *trace)
{
    sorter_free(TAKE(trace->sorter));
    for (size_t i = 0; pf_handlers[i]; i++) {
        if (trace->handler_states[i] && pf_handlers[i]->finish)
            TRY(pf_handlers[i]->finish(trace->handler_states[i]));
    }
    TRY(pf_finish_slices(trace));
    pf_write_tasks(trace);
    pf_write_clocks(trace);
    catalog_count(trace->catalog, STAT_UNKNOWN_FIELDS, trace->unknown_fields);
    catalog_number(trace->catalog, "packets", trace->packets);
    return pf_check_expansion(trace);
}

static void trace_free(struct pf_trace *trace)
{
    for (size_t i = 0; pf_handlers[i]; i++) {
        if (trace->handler_states[i])
            pf_handlers[i]->close(trace->handler_states[i]);
    }
    free((void *)trace->handler_states);
    pf_slices_free(trace->slices);
    pf_event_reader_free(trace->event_reader);
    pf_args_free(trace->args);
    pf_tracks_free(trace->tracks);
    pf_samples_free(trace->samples);
    pf_events_free(trace->perf_events);
    pf_stacks_free(trace->stacks);
    pf_tasks_free(trace->tasks);
    pf_sequences_free(trace->sequences);
    pf_clocks_free(trace->clocks);
    vector_free(&trace->record);
    sorter_free(trace->sorter);
    interner_free(&trace->texts);
}

static struct error *read_trace(struct import_job *job)
{
    size_t handlers = 0;
    while (pf_handlers[handlers])
        handlers++;
    AUTO(trace_free)
    struct pf_trace trace = {.job = job,
                             .catalog = job->catalog,
                             .sorter = sorter_new(SORT_MEMORY),
                             .clocks = pf_clocks_new(),
                             .sequences = pf_sequences_new(),
                             .tasks = pf_tasks_new(),
                             .stacks = pf_stacks_new(),
                             .perf_events = pf_events_new(),
                             .samples = pf_samples_new(),
                             .tracks = pf_tracks_new(),
                             .args = pf_args_new(),
                             .event_reader = pf_event_reader_new(),
                             .slices = pf_slices_new(),
                             .handler_states = (void **)mem_alloc(handlers, sizeof(void *))};
    TRY(pf_read_file(&trace));
    TRY(add_rows(&trace));
    return finish(&trace);
}

const struct importer perfetto_importer = {
    .name = "perfetto",
    .summary = "protobuf traces of Perfetto, Android and Chrome",
    .recognizes = recognizes,
    .read = read_trace,
};
