/* tare report what-if --save: the one report that writes to its profile. */
#pragma once

#include "analysis/views/registry.h"
#include "cli/inputs.h"

/* Closes the snapshot. */
MUST_CHECK struct error *save_forecasts(struct snapshot *snapshot, struct profile_paths paths,
                                        const struct request *request);
