/* Writing a collected trace, in three passes that each read one sorter. Internal to this folder.
 *
 * 1. By time (moments.c, spans.c): spans are nested and written, and the ends of links learn their
 * spans.
 * 2. By key (links.c): the ends of links meet.
 * 3. By span (work.c): work on a device meets what launched it, and is written. */
#pragma once

#include "import/devices/collected.h"
#include "import/frames.h"
#include "import/weights.h"

/* What a span of the host is, or lies inside of. Each may be NO_NUMBER. */
struct context {
    int64_t operator_id, marker_id;
    int64_t owner; /* text: the name of the operator, or else of the marker */
};

struct open_span {
    int64_t id, ts, end;
    int64_t name, call_chain;
    int64_t role; /* NO_NUMBER for work on a device */
    struct context context;
    uint32_t lane_id;
    uint32_t stack; /* of those around it and itself, once `has_stack` */
    bool has_stack, is_step, is_in_python;
};

struct link_request {
    int64_t kind, end, key;
};

struct lane_state {
    uint32_t id;
    VECTOR(int64_t) level_ends;
};

struct track_state {
    uint32_t thread_id;            /* CATALOG_NOBODY until it is needed */
    VECTOR(struct open_span) open; /* in order of start; some below the top may have ended */
    VECTOR(struct link_request) waiting_links;
};

/* A span at one end of a link. */
struct link_party {
    int64_t span_id, ts, is_work;
    int64_t operator_id, marker_id, callsite_id, thread_id;
};

struct assembly {
    struct device_trace *trace;
    struct import_job *job;
    struct catalog *catalog;
    struct error *error;
    struct proto_writer record;
    uint32_t first_label_set;
    bool has_os_calls;
    struct map span_names;
    struct import_metric samples;

    /* places.c */
    struct track_state *tracks;
    struct map device_ids, process_ids;
    struct interner lane_keys;
    VECTOR(struct lane_state) lanes;

    /* stacks.c */
    struct import_frames frames;
    struct map frame_ids;
    VECTOR(uint32_t) chain_callsites;

    struct sorter *link_ends, *work;
};

/* rows.c */

/* For `span_row.name`. */
uint32_t span_name(struct assembly *assembly, int64_t name, int64_t category);
/* `numbers` has the trace's texts and the file's ids, and is changed. */
void write_row(struct assembly *assembly, const struct bulk_table *table, int64_t *numbers);
/* Takes a table and its row from the record, which lack only the first column. */
void write_row_of(struct assembly *assembly, struct cursor *record, int64_t first);
/* Adds `assembly->record`, and empties it. */
void sort_record(struct assembly *assembly, struct sorter *sorter, int64_t key);

/* places.c: rows are added when they are first needed. */

void places_begin(struct assembly *assembly);
void places_free(struct assembly *assembly);
uint32_t place_device(struct assembly *assembly, int64_t number);
/* CATALOG_NOBODY for a track that is no thread. */
uint32_t place_thread(struct assembly *assembly, int64_t track);
/* It lasts until the next call. The role and name matter only for spans of the host. */
struct lane_state *place_lane(struct assembly *assembly, int64_t track, int64_t role, int64_t name);

/* nesting.c */

/* The innermost span of the track at that time, or NULL. */
struct open_span *nesting_innermost(struct track_state *track, int64_t ts);
/* Gives the row its depth and parent, and opens the span. */
struct open_span *nesting_open(struct track_state *track, struct lane_state *lane,
                               struct span_row *row, struct open_span span);

/* stacks.c: each gives a callsite, or NO_ID for an empty stack. */

void stacks_begin(struct assembly *assembly);
/* In dialect.c. It needs the call chains that stacks_begin() makes. */
void dialect_write_strings(struct assembly *assembly);
uint32_t stack_of_chain(const struct assembly *assembly, int64_t call_chain);
/* Of a span that is open at `ts`, which is its last frame unless it is a runtime call or a step. */
uint32_t stack_of_span(struct assembly *assembly, struct track_state *track, struct open_span *span,
                       int64_t ts);
uint32_t stack_of_work(struct assembly *assembly, uint32_t launch_stack, int64_t name);

/* moments.c */

MUST_CHECK struct error *moments_replay(struct assembly *assembly);

/* spans.c */

void spans_add_call(struct assembly *assembly, int64_t ts, struct cursor *record);
void spans_add_work(struct assembly *assembly, int64_t ts, struct cursor *record);
void spans_add_flow(struct assembly *assembly, int64_t ts, struct cursor *record);
void spans_add_allocation(struct assembly *assembly, int64_t ts, struct cursor *record);

/* links.c */

void links_add_end(struct assembly *assembly, const struct link_request *request,
                   const struct link_party *party);
void links_write(struct assembly *assembly, enum link_kind kind, int64_t from_id, int64_t to_id);
MUST_CHECK struct error *links_join(struct assembly *assembly);

/* work.c */

void work_add(struct assembly *assembly, int64_t span_id, const struct device_work *work);
void work_add_cause(struct assembly *assembly, int64_t span_id, enum link_kind kind,
                    const struct link_party *cause);
MUST_CHECK struct error *work_write(struct assembly *assembly);

/* Between records: the first failure so far, or that of writing a batch. */
static inline struct error *assembly_check(struct assembly *assembly)
{
    return assembly->error ? TAKE(assembly->error) : import_make_room(assembly->job);
}
