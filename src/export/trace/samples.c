#include "export/trace/samples.h"

#include "analysis/stage_tree.h"
#include "export/resources.h"

enum sample_column { CALLSITE, THREAD, TS, WEIGHT, CPU, CPU_MODE, UNWIND_ERROR, STAGE };

bool trace_counts_samples(const struct metric *metric)
{
    bool is_of_pprof = strcmp(metric->name, "samples") == 0 && strcmp(metric->unit, "count") == 0;
    return is_of_pprof || strcmp(metric->unit, "samples") == 0;
}

static bool is_count(const struct metric *metric)
{
    return trace_counts_samples(metric) || strcmp(metric->unit, "events") == 0;
}

struct error *trace_choose_metrics(const struct trace_scope *scope, bool has_weights,
                                   trace_metrics *metrics)
{
    const struct snapshot *snapshot = scope->job->snapshot;
    const char *name = scope->job->filter->metric;
    if (name && !snapshot_metric(snapshot, name))
        return error_new("the profile has no samples of the metric '%s' to put into a trace", name);
    if (name) {
        vector_push(metrics, snapshot_metric(snapshot, name));
        return NULL;
    }
    const struct metric *usual = snapshot_usual_metric(snapshot);
    /* In a pprof file this counts the samples that the other metrics weigh. */
    const struct metric *counts = snapshot_metric(snapshot, "samples");
    if (!has_weights && counts && is_count(counts) && !is_count(usual))
        usual = counts;
    if (usual && usual->samples > 0)
        vector_push(metrics, usual);
    VECTOR_EACH (metric, &snapshot->metrics) {
        if (metric != usual && is_count(metric) && metric->samples > 0)
            vector_push(metrics, metric);
    }
    return NULL;
}

/* The time that a sample without one takes up. */
static int64_t made_up_length(const struct metric *metric, int64_t weight)
{
    enum { USUAL_PERIOD_NS = 1000 * 1000 };
    int64_t length;
    if (strcmp(metric->unit, "ns") == 0)
        return GREATEST(weight, 1);
    if (!trace_counts_samples(metric) ||
        __builtin_mul_overflow(weight, metric->period_ns > 0 ? metric->period_ns : USUAL_PERIOD_NS,
                               &length))
        return USUAL_PERIOD_NS;
    return GREATEST(length, 1);
}

struct error *trace_visit_samples(struct trace_scope *scope, const struct metric *metric,
                                  trace_sample_visitor *visit, void *context)
{
    const struct export_job *job = scope->job;
    AUTO_FREE bool *callsite_passes = NULL;
    AUTO_FREE bool *stage_passes = NULL;
    size_t stage_count = 0;
    TRY(snapshot_need_callsites(job->snapshot));
    TRY(filter_callsites(job->snapshot, job->filter, job->report, &callsite_passes));
    TRY(filter_stages(job->snapshot, job->filter, &stage_passes, &stage_count));
    uint32_t no_stack = (uint32_t)callsites_count(&job->snapshot->callsites) - 1;

    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(scope->db, export_trace_samples_sql, &row));
    sqlite3_bind_int64(row, 1, metric->id);
    int64_t made_up_ts = scope->start_ts;
    while (sql_next_row(row, &error) && trace_is_writable(scope)) {
        struct trace_sample sample = {.ts = sql_column_number(row, TS),
                                      .weight = sqlite3_column_int64(row, WEIGHT),
                                      .cpu = sql_column_number(row, CPU),
                                      .cpu_mode = sql_column_number(row, CPU_MODE),
                                      .unwind_error = sql_column_number(row, UNWIND_ERROR)};
        bool is_in_stage;
        TRY(column_id(row, THREAD, "thread", scope->threads.count, &sample.thread));
        TRY(column_optional_id(row, CALLSITE, "callsite", no_stack, &sample.callsite));
        TRY(column_stage_passes(row, STAGE, stage_passes, stage_count, &is_in_stage));
        if (!is_in_stage || !scope->threads.items[sample.thread].passes ||
            (callsite_passes && !callsite_passes[LEAST(sample.callsite, no_stack)]) ||
            (sample.ts == NO_NUMBER && job->filter->has_range))
            continue;
        if (sample.ts != NO_NUMBER) {
            sample.ts =
                saturated_sum(sample.ts, job->snapshot->threads.items[sample.thread].clock_offset);
        } else {
            sample.ts = made_up_ts;
            made_up_ts = saturated_sum(made_up_ts, made_up_length(metric, sample.weight));
        }
        if (trace_covers(scope, sample.ts))
            TRY(visit(context, &sample));
    }
    if (made_up_ts != scope->start_ts)
        report_remark(job->report, REMARK_WARNING,
                      "the samples of '%s' have no times, so they are laid end to end",
                      metric->name);
    return error;
}
