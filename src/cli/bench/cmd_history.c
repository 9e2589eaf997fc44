/* `tare bench history` and `tare bench compare`. */
#include "base/quantity.h"
#include "bench/database/transfer.h"
#include "bench/history/rows.h"
#include "cli/bench/keeping.h"
#include "cli/shared_options.h"
#include "cli/terminal.h"

#include <math.h>
#include <unistd.h>

enum { USUAL_LIMIT = 20 };

static bool describe_metric(unsigned index, struct choice *choice)
{
    if (index < BENCH_METRIC_COUNT)
        *choice = (struct choice){.name = bench_metric_names[index].name};
    return index < BENCH_METRIC_COUNT;
}

static const struct option_spec reading_options[] = {
    DATABASE_OPTION,
    {.name = "all", .help = "in your own database, also what was run from other folders"},
    {.name = "metric",
     .value = "NAME",
     .choices = describe_metric,
     .help = "wall_time (the default), cpu_time, cpu_util, peak_rss, page_rss, virtual_memory, "
             "major_page_faults, minor_page_faults, priority_context_switches or "
             "voluntary_context_switches"},
    MODE_OPTION,
    {.name = "drift",
     .value = "PERCENT",
     .help = "how much two sittings may differ by themselves, until repeats have measured it "
             "(default: 5, or more where runs are noisy; for memory and faults, 1)"},
    {0},
};

struct reading {
    struct history history;
    struct report report;
    struct printer printer;
    double drift;
};

static void reading_free(struct reading *reading)
{
    history_free(&reading->history);
    report_free(&reading->report);
}

static struct error *read_request(const struct arguments *arguments,
                                  struct history_request *request)
{
    int metric = BENCH_WALL_TIME;
    TRY(option_choice(arguments, "metric", &metric));
    request->metric = metric;
    request->names = (const char *const *)arguments->operands.items;
    return bench_read_modes(arguments, &request->modes);
}

static struct error *explain_nothing(const struct arguments *arguments,
                                     const struct address *address, struct reading *reading)
{
    bool is_chosen = arguments->operands.count > 0 || option_given(arguments, "mode");
    AUTO_FREE char *text = mem_printf(
        "%s has no %sruns%s", address->name, is_chosen ? "such " : "",
        reading->history.elsewhere ? " from this folder; --all shows those from others" : "");
    if (is_chosen)
        return error_new("%s", text);
    report_remark(&reading->report, REMARK_OMISSION, "%s.", text);
    return NULL;
}

/* They are the newest, so without them a gate would judge an older build. */
static void warn_of_unsent_runs(const struct address *address, struct report *report)
{
    AUTO(row_list_free) row_list waiting = {0};
    error_free(transfer_waiting(&waiting));
    VECTOR_EACH (row, &waiting) {
        if (strcmp(row_text(row, "destination"), address->name) == 0)
            report_remark(report, REMARK_WARNING,
                          "runs that wait on this machine are left out (%s of them); "
                          "'tare bench send' sends them",
                          format_count(row_number(row, "count")).text);
    }
}

static struct error *read_history(const struct arguments *arguments, struct reading *reading)
{
    struct history_request request = {0};
    AUTO(address_free) struct address address = {0};
    double drift_percent = -1;
    reading->printer.out = stdout;
    TRY(read_request(arguments, &request));
    TRY(read_format(arguments, &reading->printer.format));
    TRY(option_percent(arguments, "drift", &drift_percent));
    reading->drift = drift_percent / 100;
    TRY(bench_read_address(arguments, &address));
    /* One user's projects share it, and each may have its own ./a.out. */
    AUTO_FREE char *folder =
        address.is_usual && !option_given(arguments, "all") ? getcwd(NULL, 0) : NULL;
    request.folder = folder;
    AUTO_DISCONNECT struct bench_db *database = NULL;
    if (!address.is_usual || access(address.name, F_OK) == 0)
        TRY(bench_db_open(&address, BENCH_DB_READ, &database));
    TRY(history_load(database, &request, &reading->history));
    warn_of_unsent_runs(&address, &reading->report);
    if (reading->history.lines.count == 0)
        return explain_nothing(arguments, &address, reading);
    report_fact(&reading->report, "Database", "%s", address.name);
    report_fact(&reading->report, "Metric", "%s", bench_metric_names[request.metric].name);
    return NULL;
}

static struct error *run_history(const struct arguments *arguments, int *status)
{
    (void)status;
    AUTO(reading_free) struct reading reading = {0};
    int grouping = GROUP_BY_REVISION;
    int64_t limit = -1;
    TRY(option_choice(arguments, "by", &grouping));
    TRY(option_integer(arguments, "limit", 0, INT32_MAX, &limit));
    TRY(read_history(arguments, &reading));
    bool for_people = reading.printer.format == PRINT_TEXT;
    if (limit < 0)
        limit = for_people ? USUAL_LIMIT : 0;
    history_add_rows(&reading.history, grouping, reading.drift, (size_t)limit, for_people,
                     &reading.report);
    printer_report(&reading.printer, &reading.report);
    return terminal_flush_output();
}

/* A check that could not have failed does not pass in silence. */
static bool is_past(const struct line_comparison *comparison, enum bench_metric metric,
                    double threshold)
{
    const struct history_change *change = &comparison->change;
    AUTO_FREE char *title = history_line_title(comparison->line);
    AUTO_FREE char *figures = history_change_text(change);
    const char *name = bench_metric_names[metric].name;
    if (change->low > threshold)
        terminal_message("%s: %s grew %s, which is over %g%%", title, name, figures, threshold);
    else if (isnan(change->low))
        terminal_warning("%s has too few runs for an interval, so it cannot fail", title);
    else if (change->high > threshold)
        terminal_warning("%s: %s changed %s, so growth of over %g%% is not ruled out", title, name,
                         figures, threshold);
    return change->low > threshold;
}

static struct error *run_compare(const struct arguments *arguments, int *status)
{
    AUTO(reading_free) struct reading reading = {0};
    AUTO(line_comparisons_free) struct line_comparisons comparisons = {0};
    int axis = ACROSS_PROGRAM;
    double threshold = -1;
    TRY(option_choice(arguments, "across", &axis));
    TRY(option_growth(arguments, "fail-over", &threshold));
    TRY(read_history(arguments, &reading));
    struct compare_request request = {axis, option_text(arguments, "before", NULL),
                                      option_text(arguments, "after", NULL), reading.drift};
    TRY(history_compare(&reading.history, &request, &comparisons));
    comparison_add_rows(&reading.history, &comparisons, reading.printer.format == PRINT_TEXT,
                        &reading.report);
    if (comparisons.of_lines.count == 0)
        report_remark(&reading.report, REMARK_WARNING, "nothing was compared%s",
                      threshold >= 0 ? ", so nothing can fail" : "");
    printer_report(&reading.printer, &reading.report);
    VECTOR_EACH (comparison, &comparisons.of_lines) {
        if (threshold >= 0 && is_past(comparison, reading.history.metric, threshold))
            *status = STATUS_FAILURE;
    }
    return terminal_flush_output();
}

static const struct option_spec history_options[] = {
    {.name = "by",
     .value = "KEY",
     .words = history_grouping_names,
     .help = "a row for each revision (the default), tag or sitting"},
    LIMIT_OPTION("the last N rows of each command"),
    {0},
};

static const struct example history_examples[] = {
    {"tare bench history", "See each command that was timed from this folder, build by build"},
    {"tare bench history --metric peak_rss --by sitting './app *'", "Follow the memory of some"},
    {0},
};

const struct command bench_history_command = {
    .name = "bench history",
    .summary = "show how commands changed from one build to the next",
    .usage = "[OPTION]... [NAME]...",
    .description = "NAME is a command as it was given, its name, or a pattern as in the shell. A "
                   "sitting is one call of tare bench. A rebuilt program is the next revision.",
    .options = {history_options, reading_options, format_options},
    .examples = history_examples,
    .operands = OPERANDS_WORDS,
    .run = run_history,
};

static const struct option_spec compare_options[] = {
    {.name = "across",
     .value = "program|tare|tags",
     .words = compare_axis_names,
     .help = "revisions of the program (the default), builds of tare, or tags"},
    {.name = "before",
     .value = "WHICH",
     .help = "a revision, a tag, the start of an md5sum, or tare's version, commit or hash "
             "(default: the one before)"},
    {.name = "after", .value = "WHICH", .help = "the same (default: the one that ran last)"},
    {.name = "fail-over",
     .value = "PERCENT",
     .help = "exit with 1 if the whole interval of a change is above this"},
    {0},
};

static const struct example compare_examples[] = {
    {"tare bench compare", "Compare the last build of each command with the one before"},
    {"tare bench compare --before main --after topic --fail-over 10",
     "Fail a CI job if what ran with --tag topic is over 10% slower than main"},
    {"tare bench compare --across tare", "See whether a new tare costs more"},
    {0},
};

const struct command bench_compare_command = {
    .name = "bench compare",
    .summary = "compare two revisions of the program, or of tare",
    .usage = "[OPTION]... [NAME]...",
    .description =
        "Runs of different sittings were not interleaved, so the 95% intervals allow for "
        "the machine's drift too. To see a small change, keep both builds and give both "
        "to tare bench.",
    .options = {compare_options, reading_options, format_options},
    .examples = compare_examples,
    .operands = OPERANDS_WORDS,
    .run = run_compare,
};
