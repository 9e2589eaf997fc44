/* Collects what one vendor's file says of hosts and devices, in any order and in bounded memory,
 * and then writes it as one source: nested, linked from operator to launch to task, and with the
 * metric `device`. Collecting touches no catalog, so several files can be read at once.
 *
 * Every number may be NO_NUMBER for "unknown", and the *_new() functions start them so. A member
 * marked "text" comes from trace_text(). One marked "scoped" is an id of the file's own, which is
 * dropped unless it is from 0 to 2^40. The tables are in store/schema/v1_devices.sql. */
#pragma once

#include "import/format.h"
#include "store/devices.h"
#include "store/timeline.h"

struct device_trace;

enum { TRACE_USUAL_MEMORY = 48 << 20 };

/* Events past about `memory` bytes wait in a temporary file. */
struct device_trace *trace_new(size_t memory);
void trace_free(struct device_trace *trace);
void cleanup_trace(struct device_trace **trace);

/* After a failure, such as a full disk, it takes no more, and trace_write() gives the error. */
bool trace_has_failed(const struct device_trace *trace);
MUST_CHECK struct error *trace_write(struct device_trace *trace, struct import_job *job);

/* NO_NUMBER for NULL. */
int64_t trace_text(struct device_trace *trace, const char *text);

/* The source. These may be set at any time. */

struct trace_facts {
    int64_t rank;
    int64_t format, host; /* text; without a format, the importer's name serves */
    int64_t time_shift;   /* added to every time */
    int64_t unix_offset;  /* from shifted times to Unix nanoseconds */
    bool is_cut_short;
    /* It goes into a recording's own source: its pids and tids are the ids of that catalog's rows.
     */
    bool is_live;
};

struct trace_facts *trace_facts(struct device_trace *trace);
void trace_metadata(struct device_trace *trace, const char *name, struct value value);
/* As catalog_note() and import_skip(). */
void trace_note(struct device_trace *trace, const char *topic, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void trace_skip(struct device_trace *trace, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Tracks. The same arguments give the same track, and one that gets no event is left out. */

int64_t trace_thread(struct device_trace *trace, int64_t pid, int64_t tid);
/* For spans that belong to no thread. */
int64_t trace_process_track(struct device_trace *trace, int64_t pid, const char *name);
/* The pid is needed only where several processes number their streams alike. */
int64_t trace_stream(struct device_trace *trace, int64_t device, int64_t pid, int64_t stream);
/* For collectives and transfers that are on no stream. */
int64_t trace_communication_track(struct device_trace *trace, int64_t device, const char *name);
/* Of a device, a process, or neither. */
int64_t trace_counter(struct device_trace *trace, int64_t device, int64_t pid, const char *name,
                      const char *unit);

void trace_name_track(struct device_trace *trace, int64_t track, const char *name);
void trace_name_process(struct device_trace *trace, int64_t pid, const char *name);
/* Only devices with events are written, and those that trace_keep_device() names. */
void trace_describe_device(struct device_trace *trace, int64_t device, const char *name,
                           int64_t memory_bytes);
void trace_keep_device(struct device_trace *trace, int64_t device);
/* Leaves out the process's spans that have ended by then, whenever they are added. */
void trace_forget_before(struct device_trace *trace, int64_t pid, int64_t ts);
/* The profile has it under this number. */
void trace_renumber_device(struct device_trace *trace, int64_t device, int64_t number);
/* Puts a device's counter in that group of gpu_counter_group. */
void trace_group_counter(struct device_trace *trace, int64_t counter, int64_t group);

/* What belongs to the next span. Call these first, and then trace_add_call() or trace_add_work().
 */

void trace_label(struct device_trace *trace, const char *key, struct value value);
/* Call it first with a hash of all that the labels are made from. If it gives true, the span has
 * them already. */
bool trace_recall_labels(struct device_trace *trace, uint64_t hash);

/* A row of a side table. `numbers` are its columns after the first, which is the span's id. In
 * `table->columns`, 's' marks a scoped number. */
void trace_side_row(struct device_trace *trace, const struct bulk_table *table,
                    const void *numbers);

struct collective {
    int64_t number;           /* scoped */
    int64_t operation, group; /* text */
    int64_t group_size;
    int64_t group_ranks; /* text */
    int64_t input_count, output_count;
    int64_t data_type, algorithm; /* text */
    int64_t peer, tag, sequence, wait_ts;
};

struct transfer {
    int64_t collective_number; /* scoped */
    int64_t is_wait, plane, from_rank, to_rank;
    int64_t transport, link; /* text */
};

struct collective collective_new(void);
struct transfer transfer_new(void);
void trace_collective(struct device_trace *trace, const struct collective *collective);
void trace_transfer(struct device_trace *trace, const struct transfer *transfer);
void trace_wait(struct device_trace *trace, enum device_wait_kind kind, int64_t awaited_stream,
                int64_t record_correlation);

/* For a marker with any of these. Only a range that is started and ended has the first and last. */
void trace_marker(struct device_trace *trace, int64_t range_id, int64_t category, int64_t end_tid);

enum link_kind {
    LINK_LAUNCH,   /* runtime call to work; equal correlations make it by themselves */
    LINK_OPERATOR, /* an operator, or a call inside one, straight to work */
    LINK_MARKER,   /* marker to work */
    LINK_QUEUE,    /* enqueue to dequeue */
    LINK_BACKWARD, /* forward operator to backward */
    LINK_FLOW,     /* a chain in order of time, whose key may be used again after its end */
};

enum link_end { LINK_FROM, LINK_THROUGH, LINK_TO };

/* Ends of one kind with equal keys are joined. One LINK_FROM may have any number of LINK_TO. */
void trace_link(struct device_trace *trace, enum link_kind kind, enum link_end end, uint64_t key);

/* Forgets all of the above, for an event that turns out to be no span. */
void trace_drop_pending(struct device_trace *trace);

/* Events. One without a time, or with a duration below -1 (never ended), is skipped and counted. */

/* So that no sum of a time, a shift and a duration overflows. */
#define TRACE_LATEST_TIME ((INT64_C(1) << 62) - (INT64_C(1) << 57))
#define TRACE_LONGEST_SPAN (INT64_C(1) << 56)

/* A span with this name and then a number is also that step of the job. */
#define TRACE_STEP_PREFIX "ProfilerStep#"

struct host_call {
    int64_t track; /* a thread or a process's track */
    int64_t ts, dur;
    int64_t role;           /* enum call_role */
    int64_t name, category; /* text; an OS call's category is as call_total.kind */
    int64_t lane_name;      /* text; parts the spans of one role, as a domain does */
    int64_t correlation;    /* scoped */
    int64_t sequence_number, forward_thread;
    int64_t input_shapes, input_types; /* text */
    int64_t call_chain;                /* from trace_call_chain() */
    int64_t step;                      /* makes it that step, whatever its name */
};

struct device_work {
    int64_t track; /* a stream or a track of communication */
    int64_t ts, dur;
    int64_t form, kind;     /* enum work_form and enum work_kind */
    int64_t name, category; /* text */
    int64_t correlation;    /* scoped */
    int64_t graph;
    int64_t task_type, op_type, input_shapes, input_types; /* text */
    int64_t bytes;
    int64_t is_bookkeeping;        /* 0 or 1 */
    int64_t is_kernel_if_launched; /* 1: a launch or an operator makes it a kernel that computes */
};

struct host_call host_call_new(int64_t track, enum call_role role);
struct device_work device_work_new(int64_t track, enum work_form form, enum work_kind kind);
void trace_add_call(struct device_trace *trace, const struct host_call *call);
void trace_add_work(struct device_trace *trace, const struct device_work *work);

/* One more frame, such as "train.py(12): forward", inside `outer` (NO_NUMBER at the root). */
int64_t trace_call_chain(struct device_trace *trace, int64_t outer, const char *frame);
/* The same for a function of any language, whose name and library are texts. */
int64_t trace_sampled_frame(struct device_trace *trace, int64_t outer, int64_t name,
                            int64_t library);
/* A whole stack that the catalog has already. */
int64_t trace_known_chain(struct device_trace *trace, uint32_t callsite_id);
/* Of a thread, in the metric `samples`. */
void trace_add_sample(struct device_trace *trace, int64_t track, int64_t ts, int64_t call_chain,
                      int64_t weight);

/* The end of a link, for the innermost span of the track at that time or for the next to start. */
struct trace_flow {
    int64_t track, ts;
    enum link_kind kind;
    enum link_end end;
    uint64_t key;
    bool binds_to_next;
};

void trace_add_flow(struct device_trace *trace, const struct trace_flow *flow);

struct trace_allocation {
    int64_t track; /* the thread, whose operator of that moment owns it */
    int64_t ts;
    int64_t device; /* NO_NUMBER for the host's memory */
    int64_t address, bytes, in_use, reserved;
    int64_t owner; /* text, where the file names the operator itself */
};

struct trace_allocation trace_allocation_new(void);
void trace_add_allocation(struct device_trace *trace, const struct trace_allocation *allocation);

void trace_add_reading(struct device_trace *trace, int64_t counter, int64_t ts, struct value value);
/* It takes the place of a "ProfilerStep#N" of the same number. */
void trace_add_step(struct device_trace *trace, int64_t number, int64_t ts, int64_t dur);

/* Rows of tables that are about no span. The first column or parameter is the source's id, and the
 * rest are given here. The second, whose text must last for ever, is for tables with few rows. */
void trace_add_bulk_row(struct device_trace *trace, const struct bulk_table *table,
                        const int64_t *numbers);
void trace_add_row(struct device_trace *trace, const char *sql, const struct value *values,
                   size_t count);
