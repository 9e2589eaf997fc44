/* The rank-to-rank matrix of the view `communication`. */
#pragma once

#include "analysis/devices/hang.h"
#include "analysis/views/registry.h"

MUST_CHECK struct error *matrix_report(const struct job_parts *parts, const struct hang *hang,
                                       const struct request *request, struct report *report);
