/* The one table of analyses. Front ends fill in a request and only present the report. */
#pragma once

#include "analysis/request.h"

struct analysis {
    const char *name;
    const char *operand; /* how help names `request.function`: in brackets if it is optional */
    const char *summary;
    const char *settings[10]; /* the names of those that it heeds, beside the filter */
    const char *keys[12];     /* if --by takes any of these together, into `request.devices.by` */
    bool takes_no_filter;
    bool shows_no_samples; /* so the warnings on their stacks are left out */
    bool takes_labels;
    bool takes_heaps;           /* --heap applies without a --metric of heaps */
    bool states_overhead;       /* so it needs no footnote on that */
    bool is_immune_to_overhead; /* it counts bytes, or compares runs that all bear it */
    struct error *(*run)(struct snapshot *snapshot, const struct request *request,
                         struct report *report);
};

/* NULL ends it. */
extern const struct analysis *const analyses[];

/* NULL if there is none of this name. */
const struct analysis *analysis_find(const char *name);
bool analysis_heeds(const struct analysis *analysis, const char *setting);

/* Runs it and adds the profile's warnings. The report lasts no longer than the snapshot. */
MUST_CHECK struct error *analysis_run(const struct analysis *analysis, struct snapshot *snapshot,
                                      const struct request *request, struct report *report);
