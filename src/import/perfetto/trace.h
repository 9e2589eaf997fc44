/* One trace on its way in. It is read in two passes. The first goes through the file, and turns
 * each packet into a record that no longer depends on the state of its sequence. The second takes
 * the records in order of time, and makes rows, so that ids are handed out as Perfetto does. */
#pragma once

#include "base/interner.h"
#include "base/sorter.h"
#include "import/perfetto/payload.h"

enum pf_record_kind {
    PF_RECORD_PAYLOAD,
    PF_RECORD_PERF,
    PF_RECORD_STREAMED,
    PF_RECORD_WEIGHED,
    PF_RECORD_EVENT,
};

struct pf_trace {
    struct import_job *job;
    struct catalog *catalog;
    struct interner texts;

    struct sorter *sorter;
    struct proto_writer record; /* being made, mostly of varints */
    bool is_sorted;             /* the second pass has begun */
    uint64_t offset;            /* of the packet at hand, in the first pass */
    int64_t ts;                 /* of the record at hand, in the second */
    int64_t latest_ts;          /* of the packets so far */
    int64_t packets, unknown_fields;
    uint64_t expansion;
    bool is_bomb;

    struct pf_clocks *clocks;
    struct pf_sequences *sequences;
    struct pf_tasks *tasks;
    struct pf_stacks *stacks;
    struct pf_events *perf_events;
    struct pf_samples *samples;
    struct pf_tracks *tracks;
    struct pf_args *args;
    struct pf_event_reader *event_reader;
    struct pf_slices *slices;
    void **handler_states; /* in the order of pf_handlers */
};

/* A text ends at its first NUL. */
uint32_t pf_text_id(struct pf_trace *trace, const void *bytes, size_t size);

/* NO_ID if the field is absent. */
static inline uint32_t pf_field_text_id(struct pf_trace *trace, const struct proto_field *field)
{
    return field->bytes ? pf_text_id(trace, field->bytes, field->size) : NO_ID;
}

static inline const char *pf_text_of(const struct pf_trace *trace, uint32_t id)
{
    return id == NO_ID ? NULL : interned_text(&trace->texts, id);
}

/* Counts what is left out. `reason` follows "byte N: " or "time N: ". */
void pf_skip(struct pf_trace *trace, const char *reason);

MUST_CHECK struct error *pf_check_expansion(struct pf_trace *trace);

/* Times and their differences fit in 64 bits: this is 146 years. */
static inline bool pf_is_time(int64_t ts)
{
    return ts > -(INT64_C(1) << 62) && ts < INT64_C(1) << 62;
}

/* Wraps around, as nonsense may make it. */
static inline int64_t pf_add_scaled(int64_t base, uint64_t count, uint64_t unit)
{
    return (int64_t)((uint64_t)base + count * unit);
}

void pf_begin_record(struct pf_trace *trace, enum pf_record_kind kind);
MUST_CHECK struct error *pf_end_record(struct pf_trace *trace, int64_t ts);

static inline void pf_put(struct pf_trace *trace, uint64_t number)
{
    proto_put_varint(&trace->record, number);
}

/* NO_ID takes one byte. */
static inline void pf_put_id(struct pf_trace *trace, uint32_t id)
{
    pf_put(trace, id == NO_ID ? 0 : id + 1);
}

static inline uint32_t pf_take_id(struct cursor *record)
{
    uint32_t number = (uint32_t)proto_varint(record);
    return number ? number - 1 : NO_ID;
}

/* An integer or a real. */
void pf_put_number(struct proto_writer *writer, struct value value);
struct value pf_take_number(struct cursor *record);
