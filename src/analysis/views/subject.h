/* The start of every view of one function: the selected samples, and the function's part of them.
 */
#pragma once

#include "analysis/selection/selection.h"
#include "analysis/tally.h"
#include "analysis/views/registry.h"

struct subject {
    struct selection selection;
    bool *marks; /* by function: those that have the name */
    struct tally tally;
};

/* Adds the function's shares to the report's facts. If `tally.is_reached` is false the report
 * already says why it will have no rows. Free it even after a failure. */
MUST_CHECK struct error *subject_find(struct snapshot *snapshot, const struct request *request,
                                      struct report *report, struct subject *subject);
void subject_free(struct subject *subject);
