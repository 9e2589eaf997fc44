/* A profile's heaps over time, as a filter sees them. Memory grows with dumps, not with changes.
 *
 * The processes, heaps and window of time that the filter chooses decide when each process's peak
 * is. Its stages and stacks then choose among the blocks of that moment. */
#pragma once

#include "analysis/filter.h"
#include "analysis/heap/tally.h"

struct heap_kind {
    uint32_t process;
    const char *name;
    int64_t interval; /* 0 if exact, or unknown */
    bool is_exact, is_chosen;
};

struct heap_moment {
    uint32_t process;
    int64_t time; /* from the profile's start */
    bool is_exit;
    int64_t growth; /* of the chosen heaps, in bytes */
};

struct heap_process {
    int64_t peak_time, peak_bytes;
    bool is_chosen; /* it has a chosen heap */
    bool has_exited;
};

/* Its strings last as long as the snapshot. */
struct heap_history {
    struct snapshot *snapshot;
    VECTOR(struct heap_kind) heaps;
    VECTOR(struct heap_moment) dumps;
    struct heap_process *processes; /* by id */
    size_t chosen_processes;
    int64_t since, until;
    bool *callsite_passes, *stage_passes; /* NULL if all do */
    size_t stage_count;
    /* Of all stages and stacks. At the peak it has only the size. */
    struct heap_tally whole;
};

/* Whether the profile has any heap. */
MUST_CHECK struct error *heap_is_recorded(const struct snapshot *snapshot, bool *is_recorded);

/* Free it even after a failure. */
MUST_CHECK struct error *heap_history_load(struct snapshot *snapshot, const struct filter *filter,
                                           struct report *report, struct heap_history *history);
void heap_history_free(struct heap_history *history);

/* One row of heap_change. No sum of their counts or sizes overflows. */
struct heap_entry {
    uint32_t dump, heap;
    uint32_t callsite; /* an index into the snapshot's */
    uint32_t stage;    /* `stage_count` outside all */
    struct heap_tally tally;
};

/* Visits those that pass the filter and are not after its window. */
MUST_CHECK struct error *
heap_history_visit(const struct heap_history *history,
                   void (*visit)(void *context, const struct heap_entry *entry), void *context);

/* The ids of the dumps in order of time, in a new array. */
uint32_t *heap_history_order(const struct heap_history *history);
/* Reads a count, a size and a spread. While `*magnitude` fits, so does any sum of what was read. */
MUST_CHECK struct error *heap_read_figure(sqlite3_stmt *row, int column,
                                          const struct heap_kind *heap, int64_t *magnitude,
                                          struct heap_figure *figure);
