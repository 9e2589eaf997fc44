/* Runs every view and every export on a profile. Any of them may refuse it. */
#pragma once

#include "analysis/views/registry.h"
#include "cli/print/printer.h"
#include "export/export.h"
#include "fuzz/fuzz.h"

static inline struct error *discard_rank(void *context, int64_t rank, size_t count, FILE *content)
{
    (void)context, (void)rank, (void)count, (void)content;
    return NULL;
}

static inline void fuzz_views(struct snapshot *snapshot, const struct request *request,
                              struct printer *printer)
{
    for (const struct analysis *const *view = analyses; *view; view++) {
        AUTO(report_free) struct report report = {0};
        struct error *error = analysis_run(*view, snapshot, request, &report);
        if (!error)
            printer_table(printer, &report.table, false);
        error_free(error);
    }
    AUTO(report_free) struct report report = {0};
    for (const struct exporter *const *each = exporters; *each; each++) {
        struct rank_receiver receiver = {.take = discard_rank};
        if ((*each)->write_ranks)
            error_free((*each)->write_ranks(snapshot, &receiver));
        else
            error_free(export_run(*each, snapshot, &request->filter, &report, printer->out));
    }
}
