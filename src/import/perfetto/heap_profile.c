/* ProfilePacket: heapprofd's dumps. Their running totals become changes. */
#include "import/perfetto/payloads.h"
#include "store/heap.h"

#include <inttypes.h>

struct totals {
    struct heap_amount allocated, freed;
};

/* The part of a dump that is about one heap of one process. */
struct dump {
    int64_t ts;
    const char *heap_name;
    uint32_t pid;
    bool is_exact, has_peak_counts;
};

/* Its stack may be described in a later packet. */
struct waiting_sample {
    uint64_t stack;
    struct totals totals;
    uint32_t dump;
};

struct sequence {
    uint64_t next_index;
    VECTOR(struct dump) dumps;
    VECTOR(struct waiting_sample) samples;
};

struct heap_profiles {
    struct pf_trace *trace;
    struct import_job *job;
    struct map sequences;
    struct interner heap_keys, dump_keys, series_keys;
    VECTOR(uint32_t) heap_ids, dump_ids;
    VECTOR(struct totals) series; /* the last totals of one stack id in one heap */
};

static void *open_profiles(struct pf_trace *trace)
{
    struct heap_profiles *profiles = NEW(struct heap_profiles);
    *profiles = (struct heap_profiles){.trace = trace, .job = pf_job(trace)};
    return profiles;
}

static void close_profiles(void *state)
{
    struct heap_profiles *profiles = state;
    MAP_EACH (entry, &profiles->sequences) {
        struct sequence *sequence = entry->value.pointer;
        vector_free(&sequence->dumps);
        vector_free(&sequence->samples);
        free(sequence);
    }
    map_free(&profiles->sequences);
    interner_free(&profiles->heap_keys);
    interner_free(&profiles->dump_keys);
    interner_free(&profiles->series_keys);
    vector_free(&profiles->heap_ids);
    vector_free(&profiles->dump_ids);
    vector_free(&profiles->series);
    free(profiles);
}

static bool read_sample(struct sequence *sequence, struct cursor message)
{
    enum { STACK = 1, ALLOCATED, FREED, ALLOCATIONS = 5, FREES, PEAK = 8, PEAK_COUNT, FIELDS };
    struct proto_field fields[FIELDS];
    if (!proto_read_fields(message, fields, FIELDS))
        return false;
    struct totals totals = {
        {.count = (int64_t)fields[ALLOCATIONS].value, .size = (int64_t)fields[ALLOCATED].value},
        {.count = (int64_t)fields[FREES].value, .size = (int64_t)fields[FREED].value}};
    if (fields[PEAK].number) {
        totals = (struct totals){.allocated.size = (int64_t)fields[PEAK].value};
        if (vector_last(&sequence->dumps).has_peak_counts)
            totals.allocated.count = (int64_t)fields[PEAK_COUNT].value;
    }
    vector_push(&sequence->samples,
                {fields[STACK].value, totals, (uint32_t)sequence->dumps.count - 1});
    return true;
}

enum dump_field {
    PID = 1,
    SAMPLES,
    BUFFER_OVERRAN = 7,
    BUFFER_CORRUPTED,
    TIMESTAMP,
    HIT_GUARDRAIL,
    HEAP_NAME,
    INTERVAL,
    FIRST_INTERVAL,
    DUMP_FIELDS,
};

static bool read_dump(struct heap_profiles *profiles, struct sequence *sequence,
                      struct cursor message)
{
    struct proto_field fields[DUMP_FIELDS];
    if (!proto_read_fields(message, fields, DUMP_FIELDS))
        return false;
    struct dump dump = {.pid = (uint32_t)fields[PID].value,
                        .heap_name = fields[HEAP_NAME].size
                                         ? pf_text(profiles->trace, &fields[HEAP_NAME])
                                         : pf_keep(profiles->trace, "malloc", strlen("malloc")),
                        .is_exact = fields[INTERVAL].value == 1,
                        /* Older producers got that count wrong. */
                        .has_peak_counts = fields[FIRST_INTERVAL].value > 0};
    if (!pf_trace_time(profiles->trace, PF_MONOTONIC_COARSE, (int64_t)fields[TIMESTAMP].value,
                       &dump.ts)) {
        import_skip(profiles->job, "a heap dump of pid %u: no clock snapshot gives its time",
                    dump.pid);
        return true;
    }
    if (fields[BUFFER_OVERRAN].value || fields[BUFFER_CORRUPTED].value ||
        fields[HIT_GUARDRAIL].value)
        catalog_note(profiles->job->catalog, "heap_ended_early",
                     "the heap profile of pid %u ended early: its buffer overran or was corrupt, "
                     "or the profiler reached a limit",
                     dump.pid);
    vector_push(&sequence->dumps, dump);
    PROTO_EACH (field, &message) {
        if (field.number == SAMPLES && !read_sample(sequence, proto_message(&field)))
            return false;
    }
    return true;
}

static void find_rows(struct heap_profiles *profiles, const struct dump *dump,
                      struct heap_change_row *change)
{
    struct catalog *catalog = profiles->job->catalog;
    uint32_t process = pf_process(profiles->trace, dump->pid);
    const uint64_t heap_key[] = {process, (uintptr_t)dump->heap_name};
    uint32_t heap = intern_bytes(&profiles->heap_keys, heap_key, sizeof heap_key, NULL);
    if (heap == profiles->heap_ids.count)
        vector_push(&profiles->heap_ids,
                    heap_add(catalog, process, dump->heap_name, dump->is_exact ? 0 : NO_NUMBER));
    const int64_t dump_key[] = {process, dump->ts};
    uint32_t moment = intern_bytes(&profiles->dump_keys, dump_key, sizeof dump_key, NULL);
    if (moment == profiles->dump_ids.count)
        vector_push(&profiles->dump_ids,
                    heap_add_dump(catalog, process, pf_storable(dump->ts), HEAP_DUMP_IMPORT));
    change->heap_id = profiles->heap_ids.items[heap];
    change->dump_id = profiles->dump_ids.items[moment];
}

static bool goes_back(struct heap_amount now, struct heap_amount before)
{
    return now.count < before.count || now.size < before.size;
}

/* `change` has its heap, dump and callsite. */
static void add_change(struct heap_profiles *profiles, const struct pf_packet *packet,
                       const struct dump *dump, const struct waiting_sample *sample,
                       struct heap_change_row change)
{
    const uint64_t key[] = {map_pair(packet->sequence_id, change.heap_id), sample->stack,
                            change.callsite_id};
    uint32_t series = intern_bytes(&profiles->series_keys, key, sizeof key, NULL);
    vector_resize(&profiles->series, profiles->series_keys.keys.count);
    struct totals *before = &profiles->series.items[series];
    if (goes_back(sample->totals.allocated, before->allocated) ||
        goes_back(sample->totals.freed, before->freed)) {
        import_skip(profiles->job,
                    "a heap dump of pid %u: the totals of stack %" PRIu64 " go backwards",
                    dump->pid, sample->stack);
        return;
    }
    change.allocated = sample->totals.allocated;
    heap_amount_subtract(&change.allocated, before->allocated);
    /* Android's runtime reports no frees; those in a dump are guesses from reused addresses. */
    if (strcmp(dump->heap_name, "com.android.art") != 0) {
        change.freed = sample->totals.freed;
        heap_amount_subtract(&change.freed, before->freed);
    }
    *before = sample->totals;
    heap_add_change(profiles->job->catalog, &change);
}

static struct error *add_samples(struct heap_profiles *profiles, struct sequence *sequence,
                                 const struct pf_packet *packet)
{
    struct heap_change_row change = {.stage_id = NO_ID};
    size_t known = SIZE_MAX;
    VECTOR_EACH (sample, &sequence->samples) {
        const struct dump *dump = &sequence->dumps.items[sample->dump];
        change.callsite_id = pf_callsite(profiles->trace, packet, sample->stack);
        if (change.callsite_id == NO_ID) {
            import_skip(profiles->job,
                        "a heap dump of pid %u: stack %" PRIu64 " is empty or unknown", dump->pid,
                        sample->stack);
            continue;
        }
        if (sample->dump != known)
            find_rows(profiles, dump, &change);
        known = sample->dump;
        add_change(profiles, packet, dump, sample, change);
        TRY(import_make_room(profiles->job));
    }
    sequence->samples.count = sequence->dumps.count = 0;
    return NULL;
}

static struct error *read_profile(void *state, struct pf_packet *packet)
{
    enum { DUMPS = 5, CONTINUED, INDEX, FIELDS };
    struct heap_profiles *profiles = state;
    struct proto_field fields[FIELDS];
    if (!proto_read_fields(packet->payload, fields, FIELDS)) {
        cursor_fail(&packet->payload);
        return NULL;
    }
    union map_value *entry = map_insert(&profiles->sequences, packet->sequence_id, NULL);
    if (!entry->pointer)
        entry->pointer = NEW(struct sequence);
    struct sequence *sequence = entry->pointer;
    if (fields[INDEX].value > sequence->next_index)
        catalog_note(profiles->job->catalog, "heap_packets_lost",
                     "packets of a heap profile were lost, so some allocations may be missing");
    sequence->next_index = fields[INDEX].value + 1;

    pf_add_profile_tables(profiles->trace, packet);
    struct cursor message = packet->payload;
    PROTO_EACH (field, &message) {
        if (field.number == DUMPS && !read_dump(profiles, sequence, proto_message(&field)))
            cursor_fail(&packet->payload);
    }
    if (fields[CONTINUED].value)
        return NULL;
    TRY(add_samples(profiles, sequence, packet));
    pf_forget_profile_tables(profiles->trace, packet);
    return NULL;
}

static struct error *finish_profiles(void *state)
{
    struct heap_profiles *profiles = state;
    MAP_EACH (entry, &profiles->sequences) {
        const struct sequence *sequence = entry->value.pointer;
        if (sequence->samples.count > 0)
            import_skip(profiles->job, "a heap dump of pid %u: it lacks its last packet",
                        sequence->dumps.items[0].pid);
    }
    return NULL;
}

const struct pf_handler pf_heap_profile_handler = {
    .fields = {PF_PROFILE_PACKET},
    .uses_interned = true,
    .open = open_profiles,
    .read = read_profile,
    .finish = finish_profiles,
    .close = close_profiles,
};
