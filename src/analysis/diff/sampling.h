/* How far chance moves the weights of a selection, from the way in which they were measured. */
#pragma once

#include "analysis/diff/metrics.h"
#include "analysis/diff/subject.h"
#include "analysis/selection/selection.h"

/* In the unit of the selection, and indexed like its weights. */
struct sampling {
    size_t count;
    double *variances, *slacks;
    bool is_of_sites; /* the stacks end in libraries that allocate or wait for the program */
};

/* Fills in the side's gauge too, but for its metric and unit. Free it even after a failure. */
MUST_CHECK struct error *sampling_work_out(const struct diff_job *job,
                                           const struct selection *selection,
                                           enum selection_key key, struct sampling *sampling);
void sampling_free(struct sampling *sampling);

/* Whether a wait at this stack was for a CPU, and so the doing of other threads and programs. */
bool sampling_is_queued(const struct callsites *callsites, uint32_t callsite);
