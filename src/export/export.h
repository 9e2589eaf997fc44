/* The one table of export formats. */
#pragma once

#include "analysis/selection/selection.h"
#include "codec/json_writer.h"

#include <stdio.h>

struct export_job {
    struct snapshot *snapshot;
    const struct selection *selection; /* by callsite */
    struct report *report;             /* for remarks */
    FILE *out;                         /* its owner checks it for errors */
    const struct filter *filter;
};

/* Takes the finished file of one of `count` ranks. The rank may be NO_NUMBER. */
struct rank_receiver {
    struct error *(*take)(void *context, int64_t rank, size_t count, FILE *content);
    void *context;
};

struct exporter {
    const char *name;
    const char *summary;
    bool takes_no_filter; /* it writes no stacks, and gets no selection */
    bool is_trace;        /* it applies the filter to events itself, and gets no selection */
    struct error *(*write)(const struct export_job *job);
    /* In place of that, for a format with a file for each rank. */
    struct error *(*write_ranks)(struct snapshot *snapshot, const struct rank_receiver *receiver);
    struct {
        const char *stem, *ending; /* in a folder, the rank goes between them */
    } rank_file;
};

/* NULL ends it. */
extern const struct exporter *const exporters[];

/* Writes the samples that pass the filter, and adds the profile's warnings to the report. */
MUST_CHECK struct error *export_run(const struct exporter *exporter, struct snapshot *snapshot,
                                    const struct filter *filter, struct report *report, FILE *out);

/* Adds a member "warnings" to the open object, if the report has any. */
void export_put_warnings(const struct export_job *job, struct json_writer *json);
