/* The report of a program's own stages and counters, as the program itself would print it. */
#include "analysis/resources.h"
#include "analysis/stage_report.h"
#include "analysis/views/registry.h"
#include "base/text_stream.h"
#include "runtime/summary/print.h"

#include <math.h>

/* Times are in the columns that end in _ns, and numbers in those of the same name without it. */
static const char *const column_names[] = {
    "kind",      "path",      "name",     "depth",      "threads",     "calls",
    "avg_ns",    "max_ns",    "min_ns",   "total_ns",   "self_avg_ns", "share_percent",
    "mean_ns",   "median_ns", "p99_ns",   "longest_ns", "value_ns",    "avg",
    "max",       "min",       "total",    "count",      "mean",        "least",
    "median",    "p99",       "greatest", "value",      "per_second",  "expression",
    "source_id",
};

static void add_count(struct table *table, bool applies, int64_t count)
{
    if (applies)
        table_integer(table, count);
    else
        table_null(table);
}

static void add_real(struct table *table, bool applies, double number)
{
    if (applies && isfinite(number))
        table_real(table, number);
    else
        table_null(table);
}

static void add_time(struct table *table, bool applies, double ns)
{
    bool fits = fabs(ns) < 0x1p62;
    add_count(table, applies && fits, fits ? llround(ns) : 0);
}

static void add_times(struct table *table, const struct stage_row *row,
                      struct stage_row_traits traits)
{
    bool is_time = row->time_power == 1, has_calls = is_time && row->distribution.count > 0;
    add_time(table, is_time && traits.has_spread, row->spread.average);
    add_time(table, is_time && traits.has_spread, row->spread.most);
    add_time(table, is_time && traits.has_spread, row->spread.least);
    add_time(table, is_time && traits.has_total, row->spread.total);
    add_time(table, traits.is_in_tree, row->self_average);
    add_real(table, is_time && traits.has_total, round(row->share * 1e6) / 1e4);
    add_time(table, has_calls && !traits.is_in_tree, row->distribution.mean);
    add_time(table, has_calls, row->distribution.median);
    add_time(table, has_calls, row->distribution.p99);
    add_time(table, has_calls, row->distribution.greatest);
    add_real(table, is_time, row->value);
}

static void add_numbers(struct table *table, const struct stage_row *row,
                        struct stage_row_traits traits, double elapsed_ns)
{
    const struct stage_distribution *values = &row->distribution;
    bool is_number = row->time_power == 0, has_values = is_number && values->count > 0;
    add_real(table, is_number && traits.has_spread, row->spread.average);
    add_real(table, is_number && traits.has_spread, row->spread.most);
    add_real(table, is_number && traits.has_spread, row->spread.least);
    if (traits.is_count)
        table_integer(table, row->exact_total);
    else
        add_real(table, is_number && traits.has_total, row->spread.total);
    add_count(table, !traits.has_spread, values->count);
    add_real(table, has_values, values->mean);
    add_real(table, has_values, values->least);
    add_real(table, has_values && row->kind != STAGE_ROW_GAUGE, values->median);
    add_real(table, has_values && row->kind != STAGE_ROW_GAUGE, values->p99);
    add_real(table, has_values, values->greatest);
    add_real(table, is_number, row->value);
    double amount = traits.is_count ? row->spread.total : (double)values->count;
    if (traits.is_count || row->kind == STAGE_ROW_LATENCY)
        add_real(table, true, amount / elapsed_ns * 1e9);
    else
        add_real(table, row->time_power < 0, row->value * 1e9);
}

static void add_rows(struct table *table, const stage_tree *tree, const struct stage_report *stages)
{
    for (size_t i = 0; i < stages->rows.count; i++) {
        const struct stage_row *row = &stages->rows.items[i];
        struct stage_row_traits traits = stage_row_traits(row->kind);
        table_text(table, stage_row_kind_name(row->kind));
        AUTO_FREE char *path = stage_path(tree, stages->stage_ids.items[i],
                                          row->kind == STAGE_ROW_STAGE ? NULL : row->name);
        table_text(table, path);
        table_text(table, row->name);
        add_count(table, traits.is_in_tree, (int64_t)row->depth);
        add_count(table, traits.has_spread, (int64_t)row->spread.workers);
        add_count(table, !traits.is_derived && row->kind != STAGE_ROW_OTHER, row->calls);
        add_times(table, row, traits);
        add_numbers(table, row, traits, stages->totals.elapsed_ns);
        table_text(table, row->expression);
        table_integer(table, stages->source_id);
    }
}

static void print_in_region(const struct stage_report *stages, FILE *stream, jmp_buf *on_failure)
{
    AUTO(region_free) struct memory_region region = {.on_failure = on_failure};
    stage_summary_print(&region, &stages->summary, stages->subject, stream);
}

static void print(const struct stage_report *stages, FILE *stream)
{
    jmp_buf out_of_memory;
    if (setjmp(out_of_memory))
        mem_exhausted();
    print_in_region(stages, stream, &out_of_memory);
}

static struct error *add_sources(struct snapshot *snapshot, const struct filter *filter,
                                 struct report *report, FILE *text)
{
    AUTO_VECTOR stage_tree tree = {0};
    AUTO_FREE bool *passes = NULL;
    AUTO_FINALIZE sqlite3_stmt *run = NULL;
    struct error *error;
    size_t count;
    TRY(stage_tree_load(snapshot, &tree));
    TRY(filter_stages(snapshot, filter, &passes, &count));
    TRY(sql_prepare(snapshot->db, analysis_stage_runs_sql, &run));
    while (sql_next_row(run, &error)) {
        AUTO(stage_report_free) struct stage_report stages = {0};
        TRY(stage_report_load(snapshot, run, &tree, passes, &stages));
        if (stages.rows.count == 0)
            continue;
        fputs(table_rows(&report->table) > 0 ? "\n" : "", text);
        print(&stages, text);
        add_rows(&report->table, &tree, &stages);
        for (const struct stage_note *note = stages.summary.notes; note; note = note->next)
            report_remark(report, REMARK_IN_TEXT, "%s", note->text);
    }
    return error;
}

static struct error *run(struct snapshot *snapshot, const struct request *request,
                         struct report *report)
{
    const struct filter *filter = &request->filter;
    if (filter->metric || filter->has_range ||
        filter->processes.count + filter->threads.count + filter->focus.count +
            filter->ignore.count)
        return error_usage("the view 'stages' has the totals of the whole recording; of the "
                           "filters only --stage applies");
    for (size_t i = 0; i < COUNT_OF(column_names); i++)
        table_add_columns(&report->table, &(struct column){column_names[i], COLUMN_DATA, NULL}, 1);
    AUTO_FREE char *text = NULL;
    size_t size = 0;
    FILE *stream = text_stream_open(&text, &size);
    struct error *error = add_sources(snapshot, filter, report, stream);
    fclose(stream);
    report->table.text = arena_strdup(&report->table.arena, text);
    if (!error && size == 0)
        report_remark(report, REMARK_OMISSION, "%s",
                      filter->stages.count > 0
                          ? "No stage with totals passes --stage."
                          : "There are no stages. A program gets them from tare.h and -ltare; if "
                            "it has them, it used none, or could not share them with tare.");
    return error;
}

const struct analysis stages_analysis = {
    .name = "stages",
    .summary = "the program's own stages, counters and latencies, from tare.h",
    .run = run,
};
