/* What a trace holds until it is written. Internal to this folder. */
#pragma once

#include "base/sorter.h"
#include "import/devices/records.h"
#include "import/devices/trace.h"

enum track_kind { TRACK_THREAD, TRACK_PROCESS, TRACK_STREAM, TRACK_COMMUNICATION, TRACK_COUNTER };

struct track_key {
    int64_t kind, device, pid;
    int64_t number; /* of a thread or stream */
    int64_t name, unit;
};

struct track {
    struct track_key key;
    int64_t name, counter_group;
};

struct device_facts {
    int64_t number, shown_number, name, memory_bytes;
    bool is_kept;
};

struct chain_frame {
    int64_t outer, text;
    int64_t library;     /* NO_NUMBER for a frame of Python */
    int64_t callsite_id; /* in place of the others, or NO_NUMBER */
};

struct job_step {
    int64_t number, ts, dur;
};

struct trace_fact {
    int64_t name;
    struct value value; /* its text is in the trace's interner */
};

struct device_trace {
    size_t memory;
    struct trace_facts facts;
    struct error *error;
    struct interner texts;
    VECTOR(struct trace_fact) metadata, notes;
    int64_t skipped;
    const char *first_skip;

    struct interner track_keys, chain_keys;
    VECTOR(struct track) tracks;
    VECTOR(struct chain_frame) chains;
    VECTOR(struct device_facts) devices;
    struct map device_places, process_names; /* by number, and by pid */
    struct map beginnings;                   /* by pid */
    VECTOR(struct job_step) steps;

    struct sorter *events;
    int64_t earliest, latest; /* of their times, and of 0 */
    struct proto_writer record, labels, attachments;
    struct map recent_label_sets; /* by hash */
    uint64_t label_hash;          /* of the next span's, where the importer gave one; else 0 */
    int64_t label_sets, spans_begun;
    VECTOR(int64_t) last_use_as_key; /* by text: one more than `spans_begun` was then */
};

static inline const char *text_of(const struct device_trace *trace, int64_t text)
{
    return text == NO_NUMBER ? NULL : interned_text(&trace->texts, (uint32_t)text);
}

/* Its index in `devices`. */
size_t trace_device_place(struct device_trace *trace, int64_t number);
