/* What every report and export must say about how far the profile can be trusted. */
#pragma once

#include "analysis/report.h"
#include "analysis/snapshot.h"

MUST_CHECK struct error *warnings_add(const struct snapshot *snapshot, struct report *report);
/* The same without those on the stacks of samples. */
MUST_CHECK struct error *warnings_add_general(const struct snapshot *snapshot,
                                              struct report *report);
