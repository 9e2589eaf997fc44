/* The commands worth running next, which end a report as footnotes. */
#pragma once

#include "analysis/report.h"
#include "cli/inputs.h"

/* `paths` has one item. */
MUST_CHECK struct error *hints_for_summary(struct snapshot *snapshot, struct profile_paths paths,
                                           struct report *report);
void hints_for_devices(struct profile_paths paths, struct report *report);
