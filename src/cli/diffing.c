#include "cli/diffing.h"

#include "analysis/diff/rows.h"
#include "cli/destination.h"
#include "cli/terminal.h"
#include "export/svg/difference.h"

static const char *const measures[] = {"self", "total", NULL};
static const char *const scales[] = {"none", "time", "total", NULL};

const struct option_spec diff_options[] = {
    {.name = "by",
     .value = "KEY",
     .words = diff_key_names,
     .help = "function, site (the program's own innermost function; the default for waits and "
             "heaps), line, file, library, thread or process"},
    {.name = "sort",
     .value = "KEY",
     .words = measures,
     .help = "self (the default), or total (the default for stages)"},
    LIMIT_OPTION("at most N rows of each metric"),
    {.name = "normalize",
     .value = "time|total|none",
     .words = scales,
     .help = "scale AFTER to the time or to the total of BEFORE, or none (default: time if both "
             "recordings ended before their programs did)"},
    {.name = "drift",
     .value = "PERCENT",
     .help = "how much runs differ on this machine by themselves (default: 5 for CPU time, "
             "10 for other times, else 0)"},
    {.name = "fail-over",
     .value = "PERCENT",
     .help = "exit with 1 if the whole or any row grew past the noise, and by more than this share "
             "of the whole of BEFORE"},
    {.name = "svg",
     .value = "FILE",
     .help = "also draw a differential flame graph; with -, only that, on standard output"},
    {0},
};

struct call {
    struct diff_request request;
    struct printer printer;
    int64_t limit;
    double threshold; /* negative without --fail-over */
    const char *picture;
    struct snapshot snapshots[DIFF_SIDES];
    struct diff_profile profiles[DIFF_SIDES];
};

static void call_free(struct call *call)
{
    filter_free(&call->request.filter);
    for (enum diff_side side = 0; side < DIFF_SIDES; side++)
        snapshot_close(&call->snapshots[side]);
}

static struct error *read_call(const struct arguments *arguments, struct call *call)
{
    struct diff_request *request = &call->request;
    int by = (int)request->by, measure = (int)request->ranked_by, scale = (int)request->normalize;
    TRY(option_choice(arguments, "by", &by));
    TRY(option_choice(arguments, "sort", &measure));
    TRY(option_choice(arguments, "normalize", &scale));
    request->by = by;
    request->ranked_by = measure;
    request->normalize = scale;
    TRY(option_percent(arguments, "drift", &request->drift_percent));
    TRY(option_integer(arguments, "limit", 0, INT32_MAX, &call->limit));
    TRY(option_growth(arguments, "fail-over", &call->threshold));
    TRY(read_format(arguments, &call->printer.format));
    call->picture = option_text(arguments, "svg", NULL);
    return read_filter(arguments, &request->filter);
}

/* A picture has room for one line of them. Returns how many there are. */
static size_t keep_caveats(struct report *report)
{
    size_t kept = 0;
    VECTOR_EACH (remark, &report->remarks) {
        if (remark->kind != REMARK_FACT && remark->kind != REMARK_FOOTNOTE)
            report->remarks.items[kept++] = *remark;
    }
    return report->remarks.count = kept;
}

static struct error *draw(const struct call *call, struct report *report, bool *took_output)
{
    struct diff_request request = call->request;
    request.by = DIFF_BY_TREE;
    request.wants_one = true;
    AUTO(diff_free) struct diff diff = {0};
    AUTO(replacement_close) struct replacement file = {0};
    AUTO(report_free) struct report own = {0};
    TRY(diff_run(call->profiles, &request, &diff, &own));
    TRY(destination_open(call->picture, &file));
    *took_output = !file.stream;
    size_t known = keep_caveats(&own);
    TRY(svg_write_difference(call->profiles, diff.comparisons.items, &own,
                             destination_stream(&file)));
    for (size_t i = known; i < own.remarks.count; i++)
        report_remark(report, own.remarks.items[i].kind, "%s", own.remarks.items[i].text);
    return destination_commit(&file);
}

static void tell_regression(const struct comparison *comparison, uint32_t row, double threshold)
{
    const struct change *change = &comparison->rows.items[row].measures[comparison->ranked_by];
    AUTO_FREE char *path = comparison_path(comparison, row);
    AUTO_FREE char *figures = diff_describe_change(comparison, change);
    bool is_whole = row == COMPARISON_WHOLE;
    terminal_message("%s%s%s went from %s, which is over %g%% of the whole",
                     comparison->gauges[DIFF_BEFORE].metric, is_whole ? "" : " of ",
                     is_whole ? "" : path, figures, threshold);
}

static bool has_regressions(const struct diff *diff, double threshold)
{
    bool has_any = false;
    VECTOR_EACH (comparison, &diff->comparisons) {
        uint32_t row = diff_find_regression(comparison, threshold);
        if (row != ID_NONE)
            tell_regression(comparison, row, threshold);
        has_any |= row != ID_NONE;
    }
    return has_any;
}

/* A check that cannot fail should not pass in silence. */
static void warn_of_bluntness(const struct diff *diff, double threshold, struct report *report)
{
    VECTOR_EACH (comparison, &diff->comparisons) {
        const struct change *whole = comparison_whole(comparison);
        const char *metric = comparison->gauges[DIFF_BEFORE].metric;
        double before = whole->sides[DIFF_BEFORE].value, margin = change_size(whole) - whole->low;
        if (before > 0 && whole->sides[DIFF_AFTER].value == 0)
            report_remark(report, REMARK_WARNING, "AFTER has none of '%s'", metric);
        else if (before > 0 && !change_is_shown(whole) && 100 * margin / before > threshold)
            report_remark(report, REMARK_WARNING,
                          "the noise in '%s' is %.1f%% of the whole, so growth of %g%% could pass",
                          metric, 100 * margin / before, threshold);
    }
}

struct error *diff_show(const struct arguments *options, diff_opener *open,
                        const struct arguments *arguments, int *status)
{
    AUTO(call_free)
    struct call call = {diff_request_new(), {.out = stdout}, .limit = -1, .threshold = -1};
    AUTO(diff_free) struct diff diff = {0};
    AUTO(report_free) struct report report = {0};
    bool took_output = false;
    TRY(read_call(options, &call));
    for (enum diff_side side = 0; side < DIFF_SIDES; side++)
        call.profiles[side].snapshot = &call.snapshots[side];
    TRY(open(arguments, call.profiles));
    TRY(diff_run(call.profiles, &call.request, &diff, &report));
    if (call.threshold >= 0)
        warn_of_bluntness(&diff, call.threshold, &report);
    if (call.picture)
        TRY(draw(&call, &report, &took_output));
    if (took_output) {
        print_remarks_aside(&report);
    } else {
        diff_add_rows(&diff, call.limit, call.printer.format != PRINT_TEXT, &report);
        printer_report(&call.printer, &report);
    }
    if (call.threshold >= 0 && has_regressions(&diff, call.threshold))
        *status = STATUS_FAILURE;
    return terminal_flush_output();
}
