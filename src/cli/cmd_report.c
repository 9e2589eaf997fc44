#include "analysis/devices/job.h"
#include "analysis/graph/choice.h"
#include "analysis/views/registry.h"
#include "base/suggest.h"
#include "cli/hints.h"
#include "cli/report_options.h"
#include "cli/save_forecasts.h"
#include "cli/shared_options.h"
#include "cli/terminal.h"

#include <sys/stat.h>

static bool is_file(const char *path)
{
    struct stat status;
    return strcmp(path, "-") == 0 ||
           (stat(path, &status) == 0 &&
            (S_ISREG(status.st_mode) || S_ISFIFO(status.st_mode) || S_ISDIR(status.st_mode)));
}

/* The first operand is a view or else the profile. `*next` is the operand after the view. */
static struct error *read_view(const struct arguments *arguments, const struct analysis **view,
                               size_t *next)
{
    const char *first = arguments->operands.items[0];
    *view = first ? analysis_find(first) : NULL;
    *next = *view != NULL;
    if (*view)
        return NULL;
    bool chooses_devices = option_given(arguments, "rank") || option_given(arguments, "device") ||
                           option_given(arguments, "step");
    *view = analysis_find(chooses_devices ? "devices" : "summary");
    if (!first || is_file(first))
        return NULL;
    struct suggestions near = {.wanted = first};
    for (const struct analysis *const *each = analyses; *each; each++)
        suggestions_offer(&near, (*each)->name);
    AUTO_FREE char *hint = suggestions_text(&near, "");
    bool means_view = near.count > 0 || arguments->operands.count > 1;
    return means_view ? error_usage("unknown view '%s'%s", first, hint) : NULL;
}

static struct error *read_function(const struct arguments *arguments, const struct analysis *view,
                                   size_t *next, struct request *request)
{
    if (!view->operand)
        return NULL;
    const char *name = arguments->operands.items[*next];
    const char *ending = name ? strrchr(name, '.') : NULL;
    bool is_last = *next + 1 == arguments->operands.count;
    bool is_profile = is_last && ending && strcmp(ending, ".tare") == 0;
    if (view->operand[0] == '[' && (!name || is_profile || (is_last && is_file(name))))
        return NULL;
    request->function = arguments->operands.items[(*next)++];
    if (!name || is_profile)
        return error_usage("'%s' needs %s: tare report %s %s PROFILE", view->name,
                           strcmp(view->operand, "NAME") == 0 ? "the name of a function"
                                                              : "an operand",
                           view->name, view->operand);
    return NULL;
}

/* Any other option was meant for the summary. */
static bool only_shapes_output(const struct arguments *arguments)
{
    VECTOR_EACH (option, &arguments->options) {
        const char *name = option->spec->name;
        if (!option_in_table(format_options, name) && strcmp(name, "limit") != 0)
            return false;
    }
    return true;
}

/* Samples that were taken under experiments are not what their profile is for. */
static struct error *choose_usual_view(const struct snapshot *snapshot,
                                       const struct analysis **view)
{
    int64_t causal_runs;
    TRY(sql_integer(snapshot->db, "SELECT count(*) FROM causal_run", &causal_runs));
    if (causal_runs > 0)
        *view = analysis_find("causal");
    bool has_graph;
    TRY(graph_is_recorded(snapshot, &has_graph));
    if (has_graph && snapshot->metrics.count == 0)
        *view = analysis_find("retained");
    bool has_operators, has_device_work;
    TRY(job_has_operators(snapshot, &has_operators));
    /* Parallel regions are operators too, but their program is told by its samples. */
    if (has_operators && snapshot->stats[STAT_REGIONS] == 0)
        *view = analysis_find("operators");
    TRY(job_has_work(snapshot, &has_device_work));
    if (has_device_work)
        *view = analysis_find("devices");
    return NULL;
}

static struct error *run(const struct arguments *arguments, int *status)
{
    (void)status;
    AUTO(request_free) struct request request = request_new();
    struct printer printer = {.out = stdout};
    const struct analysis *view;
    size_t next;
    TRY(read_view(arguments, &view, &next));
    TRY(read_function(arguments, view, &next, &request));
    struct profile_paths paths = read_profile_paths(arguments, next);
    TRY(read_report_options(arguments, view, &request, &printer.format));

    AUTO(snapshot_close) struct snapshot snapshot = {0};
    AUTO(report_free) struct report report = {0};
    TRY(open_any_profile(paths, IMPORT_FOR_VIEWS, &snapshot));
    if (next == 0 && only_shapes_output(arguments))
        TRY(choose_usual_view(&snapshot, &view));
    TRY(analysis_run(view, &snapshot, &request, &report));
    if (view == analysis_find("summary") && paths.count == 1)
        TRY(hints_for_summary(&snapshot, paths, &report));
    if (view == analysis_find("devices"))
        hints_for_devices(paths, &report);
    printer_report(&printer, &report);
    if (option_given(arguments, "save"))
        TRY(save_forecasts(&snapshot, paths, &request));
    return terminal_flush_output();
}

static bool describe_view(unsigned index, struct choice *choice)
{
    const struct analysis *view = analyses[index];
    if (view)
        *choice =
            (struct choice){view->name, view->operand, view->summary, view->settings, view->keys};
    return view;
}

static const struct example examples[] = {
    {"tare report profile.tare", "Sum up a recording"},
    {"tare report top --by line profile.tare", "Find the hottest lines"},
    {"tare report tree --bottom-up --thread worker profile.tare",
     "See how the threads named worker reach their hot functions"},
    {"tare report source main --since 2 --until 5 profile.tare",
     "Annotate main with three seconds of the run"},
    {"tare report top --json --focus '^parse_' profile.tare",
     "Give a script the functions on the parser's stacks"},
    {0},
};

const struct command report_command = {
    .name = "report",
    .summary = "show where the time or memory in a profile went",
    .usage = "[VIEW [OPERAND]] [OPTION]... [PROFILE | INPUT...]",
    .description =
        "Without VIEW it shows the summary, or what the profile was made for: causal, retained, "
        "devices or operators. PROFILE is " USUAL_PROFILE " unless it is given, and an INPUT is "
        "any file or folder that tare import takes.\n"
        "Self is the weight of a function's own code, and total adds what it calls. "
        "With tare record --off-cpu, --metric off-cpu weighs stacks by their waits, and --metric "
        "wall by all of their time. "
        "Inlined functions count as functions.",
    .options = {format_options, filter_options, view_options},
    .examples = examples,
    .first_operand = describe_view,
    .choices_title = "Views",
    .choices = describe_view,
    .run = run,
};
