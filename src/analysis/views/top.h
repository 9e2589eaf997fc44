/* The rows of `top`, which the summary shows too. */
#pragma once

#include "analysis/selection/selection.h"
#include "analysis/views/registry.h"

struct top_cut {
    int64_t limit;  /* of rows; 0 is none */
    bool self_only; /* leaves out what only calls others */
};

/* Fills the report's table and the selection that it is of. `*left_out` counts the rows past the
 * limit. */
MUST_CHECK struct error *top_rows(struct snapshot *snapshot, const struct request *request,
                                  struct top_cut cut, struct report *report,
                                  struct selection *selection, size_t *left_out);
