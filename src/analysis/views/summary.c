/* What ran, what it cost, and its hottest functions. */
#include "analysis/heap/facts.h"
#include "analysis/labels.h"
#include "analysis/overhead.h"
#include "analysis/ratios.h"
#include "analysis/resources.h"
#include "analysis/throttling.h"
#include "analysis/views/registry.h"
#include "analysis/views/top.h"
#include "base/clock.h"

#include <math.h>

enum { USUAL_LIMIT = 10 };

static struct error *add_command(struct snapshot *snapshot, struct report *report)
{
    const char *command, *status, *reason;
    TRY(snapshot_metadata(snapshot, "command", &command));
    TRY(snapshot_metadata(snapshot, "exit_status", &status));
    TRY(snapshot_metadata(snapshot, "saved_because", &reason));
    if (command)
        report_fact(report, "Command", "%s", command);
    if (status && strcmp(status, "0") != 0)
        report_fact(report, "Exit status", "%s", status);
    if (reason)
        report_fact(report, "Saved", "because %s", reason);
    return NULL;
}

static struct error *add_duration(const struct snapshot *snapshot, struct report *report)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    bool has_row;
    TRY(sql_prepare(snapshot->db, analysis_overview_sql, &row));
    TRY(sql_step(row, &has_row));
    bool is_timed = sqlite3_column_type(row, 0) != SQLITE_NULL;
    int64_t processes = sqlite3_column_int64(row, 1), threads = sqlite3_column_int64(row, 2);
    if (processes == 0 && is_timed)
        report_fact(report, "Duration", "%s", format_duration(sqlite3_column_double(row, 0)).text);
    /* The processes of an imported file may only stand in for real ones. */
    if (processes == 0 || (!is_timed && (snapshot->default_metric || threads == 0)))
        return NULL;
    report_fact(report, "Duration", "%s, %s process%s, %s thread%s",
                is_timed ? format_duration(sqlite3_column_double(row, 0)).text : "unknown",
                format_count(processes).text, processes == 1 ? "" : "es",
                format_count(threads).text, threads == 1 ? "" : "s");
    return NULL;
}

static void add_cpu_time(const struct snapshot *snapshot, struct report *report)
{
    double user = (double)snapshot->stats[STAT_USER_NS];
    double system = (double)snapshot->stats[STAT_SYSTEM_NS];
    if (user + system > 0)
        report_fact(report, "CPU time", "%s (%s user, %s system)",
                    format_duration(user + system).text, format_duration(user).text,
                    format_duration(system).text);
    overhead_state(snapshot, REMARK_FACT, report);
}

static struct error *add_memory(const struct snapshot *snapshot, struct report *report)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    bool has_row;
    TRY(sql_prepare(snapshot->db, analysis_usage_memory_sql, &row));
    TRY(sql_step(row, &has_row));
    int64_t largest = sqlite3_column_int64(row, 0), together = sqlite3_column_int64(row, 1);
    bool has_several = sqlite3_column_int64(row, 2) > 1;
    if (together > largest)
        report_fact(report, "Peak memory", "%s in one process, %s in all together",
                    format_bytes(largest).text, format_bytes(together).text);
    else if (largest > 0)
        report_fact(report, "Peak memory", "%s%s", format_bytes(largest).text,
                    has_several ? " in one process" : "");
    return NULL;
}

/* No view shows them, and without this the summary of such a trace would say that it is empty. */
static struct error *add_timeline(const struct snapshot *snapshot, struct report *report)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    bool is_trace;
    TRY(sql_prepare(snapshot->db, analysis_trace_overview_sql, &row));
    TRY(sql_step(row, &is_trace));
    int64_t slices = is_trace ? sqlite3_column_int64(row, 0) : 0;
    int64_t counters = is_trace ? sqlite3_column_int64(row, 1) : 0;
    if (slices > 0 || counters > 0)
        report_fact(report, "Timeline", "%s slice%s, %s counter%s (the tables slice and counter)",
                    format_count(slices).text, slices == 1 ? "" : "s", format_count(counters).text,
                    counters == 1 ? "" : "s");
    return NULL;
}

static bool counts_samples(const struct snapshot *snapshot)
{
    return !snapshot->sample_counts || strcmp(snapshot->sample_counts, "unknown") != 0;
}

static struct error *add_labels(const struct snapshot *snapshot, struct report *report)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    bool has_row;
    TRY(sql_prepare(snapshot->db, analysis_source_labels_sql, &row));
    TRY(sql_step(row, &has_row));
    const char *pairs = sql_column_text(row, 0);
    AUTO_FREE char *keys = NULL;
    /* The search reads every sample, and those of a recording have none. */
    if (snapshot->default_metric)
        TRY(labels_list_keys(snapshot, &keys));
    if (keys || pairs)
        report_fact(report, "Labels", "%s", keys ? keys : pairs);
    return NULL;
}

static struct error *add_samples(struct snapshot *snapshot, const struct metric *metric,
                                 struct report *report)
{
    const char *sampler, *frequency;
    TRY(snapshot_metadata(snapshot, "sampler", &sampler));
    TRY(snapshot_metadata(snapshot, "frequency", &frequency));
    bool is_cpu = strcmp(metric->name, "cpu") == 0 || strcmp(metric->name, "samples") == 0;
    AUTO_FREE char *what = is_cpu && frequency ? mem_printf(" at %s Hz", frequency)
                           : is_cpu            ? mem_strdup("")
                                               : mem_printf(" of %s", metric->name);
    report_fact(report, "Samples", "%s%s%s%s%s", format_count(metric->samples).text, what,
                sampler ? " (" : "", sampler ? sampler : "", sampler ? " sampler)" : "");
    const char *ring, *wanted_ring;
    TRY(snapshot_metadata(snapshot, "ring_bytes", &ring));
    TRY(snapshot_metadata(snapshot, "wanted_ring_bytes", &wanted_ring));
    if (ring && wanted_ring)
        report_remark(report, REMARK_FOOTNOTE,
                      "The limit on locked memory (ulimit -l) shrank each CPU's ring to %s.",
                      format_bytes(strtoll(ring, NULL, 10)).text);
    return NULL;
}

static int64_t best_total(const struct metric *metric)
{
    return metric->counted >= 0 ? metric->counted : metric->weight;
}

static void add_metrics(const struct snapshot *snapshot, struct report *report)
{
    VECTOR_EACH (metric, &snapshot->metrics) {
        bool is_estimate = metric->counted < 0 && strcmp(metric->unit, "events") == 0;
        if (strcmp(metric_noun(metric), "samples") != 0 || !counts_samples(snapshot))
            report_fact(report, metric_noun(metric), "%s%s", is_estimate ? "about " : "",
                        format_weight(metric->unit, best_total(metric)).text);
    }
    for (const struct ratio *ratio = ratios; ratio < ratios + RATIO_COUNT; ratio++) {
        if (!ratio_applies(ratio, snapshot))
            continue;
        double percent = percent_of(best_total(snapshot_metric(snapshot, ratio->dividend)),
                                    best_total(snapshot_metric(snapshot, ratio->divisor)));
        if (best_total(snapshot_metric(snapshot, ratio->divisor)) <= 0)
            continue;
        if (ratio->column.kind == COLUMN_PERCENT)
            report_fact(report, ratio->label, "%.2f%%", percent);
        else
            report_fact(report, ratio->label, "%.2f", percent / 100);
    }
}

/* Heaps, heap graphs and the tasks of devices only have the form of samples. */
static bool is_sampled(const struct snapshot *snapshot, const struct selection *selection)
{
    bool is_of_devices = strcmp(selection->metric->name, "device") == 0;
    return !selection->is_of_heap && !selection->is_of_graph && !is_of_devices &&
           counts_samples(snapshot);
}

/* Half the width of the 95% Wilson interval where it is widest, at a share of one half. */
static void add_margin(const struct snapshot *snapshot, const struct selection *selection,
                       struct report *report)
{
    const double z = 1.96;
    const struct metric *metric = selection->metric;
    double samples = (double)selection->samples;
    /* An overrun repeats the stack before it, so it is no new evidence. */
    double overruns = (double)snapshot->stats[STAT_TIMER_OVERRUNS];
    if (metric->period_ns > 0 && metric->weight > 0 && overruns < (double)metric->weight)
        samples = fmin(samples, (double)selection->total * (1 - overruns / (double)metric->weight));
    if (samples >= 1 && is_sampled(snapshot, selection))
        report_remark(report, REMARK_FOOTNOTE,
                      "Margin of error: %.1f points at most, with 95%% confidence%s.",
                      fmax(0.1, 50 * z / sqrt(samples + z * z)),
                      snapshot->sample_counts ? ", if the file's counts are samples" : "");
}

static struct error *suggest_off_cpu(const struct snapshot *snapshot, struct report *report)
{
    const int64_t least_duration = 200 * MILLISECOND;
    int64_t duration;
    TRY(sql_integer(snapshot->db, analysis_time_without_waits_sql, &duration));
    double cpu = (double)snapshot->stats[STAT_USER_NS] + (double)snapshot->stats[STAT_SYSTEM_NS];
    if (duration >= least_duration && cpu < (double)duration / 2)
        report_finding(report, (struct remark){.kind = REMARK_FOOTNOTE, .topic = "waited"},
                       "The program was mostly off the CPU; tare record --off-cpu shows why.");
    return NULL;
}

static struct error *run(struct snapshot *snapshot, const struct request *request,
                         struct report *report)
{
    struct top_cut cut = {.limit = request->limit, .self_only = request->limit == REQUEST_USUAL};
    if (cut.self_only)
        cut.limit = USUAL_LIMIT;
    AUTO(selection_free) struct selection selection = {0};
    size_t left_out;
    TRY(top_rows(snapshot, request, cut, report, &selection, &left_out));

    TRY(add_command(snapshot, report));
    TRY(add_duration(snapshot, report));
    add_cpu_time(snapshot, report);
    TRY(add_memory(snapshot, report));
    TRY(heap_add_overview(snapshot, report));
    if (is_sampled(snapshot, &selection))
        TRY(add_samples(snapshot, selection.metric, report));
    add_metrics(snapshot, report);
    TRY(add_timeline(snapshot, report));
    TRY(add_labels(snapshot, report));
    selection_describe(&selection, report);
    add_margin(snapshot, &selection, report);
    TRY(suggest_off_cpu(snapshot, report));
    return throttling_warn(snapshot, report);
}

const struct analysis summary_analysis = {
    .name = "summary",
    .summary = "what ran, what it cost and its hottest functions; the default",
    .settings = {"by", "sort", "limit"},
    .takes_labels = true,
    .states_overhead = true,
    .run = run,
};
