/* The metrics of heap graphs, whose stacks are the dominator tree with classes for functions. */
#pragma once

#include "analysis/selection/weights.h"

/* The one that the filter asks for, or the usual one of a profile that has nothing else, or NULL.
 */
MUST_CHECK struct error *graph_metric_of(const struct snapshot *snapshot,
                                         const struct filter *filter, const char **metric);

/* It puts these stacks in place of the snapshot's own, until snapshot_restore_callsites(). */
MUST_CHECK struct error *graph_select(struct snapshot *snapshot, const struct filter *filter,
                                      const char *metric, enum selection_key key,
                                      struct report *report, struct selection *selection);
