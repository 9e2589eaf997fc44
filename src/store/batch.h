/* Rows on their way to a profile. A batch is filled without touching SQLite, may be passed to
 * another thread, and is written in one transaction. Its strings live in its arena. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"
#include "store/heap_rows.h"
#include "store/stats.h"
#include "store/timeline_rows.h"

#include <stdbool.h>
#include <stdint.h>

enum cpu_mode { CPU_MODE_UNKNOWN, CPU_MODE_KERNEL, CPU_MODE_USER };

struct source_row {
    const char *format, *host, *boot_id;
    int64_t rank, start_ts, end_ts;
    bool complete;
    int64_t run;
    bool has_labels;
    uint32_t label_set_id;
};

/* A row of metadata or a note: `text`, or without one `number`. */
struct fact_row {
    const char *name, *text;
    int64_t number;
};

typedef VECTOR(struct fact_row) fact_list;

struct clock_row {
    int64_t ts, realtime_ns;
};

struct metric_row {
    uint32_t id;
    const char *name, *unit;
    int64_t period_ns, counted_total;
};

struct process_row {
    uint32_t id, parent_id;
    int64_t pid, uid, start_ts, end_ts;
    const char *name, *cmdline;
};

struct thread_row {
    uint32_t id, process_id;
    int64_t tid, start_ts, end_ts;
    const char *name;
};

/* Rows without an id yet, of tasks whose starts and ends are not known. */
static inline struct process_row untimed_process(int64_t pid, const char *name)
{
    return (struct process_row){NO_ID, NO_ID, pid, NO_NUMBER, NO_NUMBER, NO_NUMBER, name, NULL};
}

static inline struct thread_row untimed_thread(uint32_t process_id, int64_t tid, const char *name)
{
    return (struct thread_row){NO_ID, process_id, tid, NO_NUMBER, NO_NUMBER, name};
}

struct mapping_row {
    uint32_t id;
    const char *path, *build_id;
    uint64_t exact_offset, start, end, load_bias;
    int64_t file_size, file_mtime_ns;
    uint64_t start_offset; /* of the ELF file, inside an archive */
};

struct frame_row {
    uint32_t id, mapping_id;
    uint64_t rel_pc;
    uint64_t function_start, function_size; /* size 0 if unknown */
    const char *name;
    const char *demangled_name; /* for a frame that is to have no symbols; may be NULL */
};

struct symbol_row {
    const char *name, *file;
    uint32_t line;
};

/* Names for a frame of this batch or an earlier one. What is unknown here stays as it was. */
struct naming_row {
    uint32_t frame_id;
    const char *name;
    uint64_t function_start, function_size;
    const struct symbol_row *symbols; /* most deeply inlined first */
    size_t symbol_count;
    const char *deobfuscated_name;
    uint32_t set_tag; /* equal symbols share their rows only under the same tag */
};

struct callsite_row {
    uint32_t id, parent_id, frame_id, depth;
};

/* For `unwind_error`, where 0 says that there was none. */
enum { UNWIND_ERROR_UNKNOWN = UINT8_MAX };

struct sample_row {
    int64_t ts, weight;
    uint32_t metric_id, callsite_id, thread_id;
    uint32_t stage_id;    /* NO_ID outside every stage */
    int32_t cpu;          /* -1 if unknown */
    uint8_t cpu_mode;     /* enum cpu_mode */
    uint8_t unwind_error; /* 0 for a whole stack */
    bool is_tally;        /* it stands for as many samples as it weighs */
    bool is_no_event;     /* it is no row of perf_sample, so it may come out of the order of time */
    bool has_session;     /* without one, the metric's id serves */
    uint32_t session_id;
    bool has_labels;
    uint32_t label_set_id;
    uint32_t count; /* of the samples that it sums, if it is no tally and that is over 1 */
};

/* A row of cpu_profile_stack_sample. */
struct stack_sample_row {
    int64_t ts;
    uint32_t callsite_id, thread_id;
    int32_t priority;
};

/* A statement, whose text lasts for ever, and its parameters. */
struct other_row {
    const char *sql;
    const struct value *values;
    size_t count;
};

/* A later row for the same source, name, metric, process or thread replaces an earlier one. */
struct batch {
    uint32_t source_id;
    const struct source_row *source; /* may be NULL */
    const int64_t *stats;            /* STAT_COUNT values; may be NULL */
    fact_list metadata, notes;
    VECTOR(struct clock_row) clocks;
    VECTOR(struct metric_row) metrics;
    VECTOR(struct process_row) processes;
    VECTOR(struct thread_row) threads;
    VECTOR(struct mapping_row) mappings;
    VECTOR(struct frame_row) frames;
    VECTOR(struct naming_row) namings;
    VECTOR(struct callsite_row) callsites;
    VECTOR(struct sample_row) samples;
    VECTOR(struct stack_sample_row) stack_samples;
    VECTOR(struct heap_change_row) heap_changes;
    struct timeline_rows timeline;
    VECTOR(struct heap_graph *) graphs; /* its own */
    VECTOR(struct other_row) others;    /* written last, in order */
    struct arena arena;
};

/* These copy what they are given. */
void batch_add_note(struct batch *batch, const char *topic, const char *text);
void batch_add_naming(struct batch *batch, struct naming_row naming);

void batch_free(struct batch *batch);
