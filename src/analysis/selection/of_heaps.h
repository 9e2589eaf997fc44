/* The metrics that are worked out from the dumps of heaps: alloc, peak, leaked and the others of
 * `enum heap_measure`, in bytes or, with "-count" after the name, in blocks. */
#pragma once

#include "analysis/selection/weights.h"

/* The one that the filter chooses, or NULL. A stored metric of the same name comes first, and a
 * profile with heaps and no stored metric has "peak" as its usual one. */
MUST_CHECK struct error *heap_metric_of(const struct snapshot *snapshot,
                                        const struct filter *filter, const char **name);

/* Like selection_make(). By thread, a process's weight is given to its first thread. */
MUST_CHECK struct error *heap_select(struct snapshot *snapshot, const struct filter *filter,
                                     const char *name, enum selection_key key,
                                     struct report *report, struct selection *selection);

/* Those threads, by process, in a new array. */
uint32_t *heap_first_threads(const struct snapshot *snapshot);

/* Refuses --heap without a metric that it could apply to. */
MUST_CHECK struct error *heap_check_filter(const struct snapshot *snapshot,
                                           const struct filter *filter);
