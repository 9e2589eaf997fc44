/* What the views that replay a job have in common. */
#pragma once

#include "analysis/request.h"
#include "derive/replay/forecast.h"

/* Of the request's steps. Adds the measured time of a step, and what limits the graph. `outcome` is
 * that of the request's rank, or else of the slowest. It fails if no device worked. */
MUST_CHECK struct error *replayed_load(struct snapshot *snapshot, const struct request *request,
                                       struct report *report, struct job_graph *graph,
                                       struct job_outcome *outcome);

/* The forecasts that the request asks for, or else the usual ones. */
MUST_CHECK struct error *replayed_forecast(const struct job_graph *graph,
                                           const struct request *request,
                                           struct forecasts *forecasts);
