/* The options that say how results are shown, and where they go. */
#include "cli/bench/call.h"
#include "cli/bench/results.h"
#include "cli/destination.h"
#include "cli/terminal.h"

#include <sys/stat.h>

enum look { LOOK_AUTO, LOOK_FULL, LOOK_COLOUR, LOOK_NO_COLOUR, LOOK_BASIC, LOOK_NONE };
static const char *const looks[] = {"auto", "full", "color", "nocolor", "basic", "none", NULL};
static const char *const units[] = {"microsecond", "millisecond", "second", NULL};
static const char *const orders[] = {"auto", "command", "mean-time", NULL};

const struct option_spec bench_output_options[] = {
    {.name = "json", .heading = "Results", .help = "print the results as a JSON array of objects"},
    {.name = "csv", .help = "print them as CSV, with a header"},
    {.name = "markdown", .help = "print them as a Markdown table"},
    {.name = "export-json", .value = "FILE", .help = "write them as JSON, in hyperfine's layout"},
    {.name = "export-csv", .value = "FILE", .help = "write them as CSV"},
    {.name = "export-markdown", .value = "FILE", .help = "write them as a Markdown table"},
    {.name = "export-asciidoc", .value = "FILE", .help = "write them as an AsciiDoc table"},
    {.name = "export-orgmode", .value = "FILE", .help = "write them as an Org table"},
    {.name = "time-unit",
     .letter = 'u',
     .value = "UNIT",
     .words = units,
     .help = "microsecond, millisecond or second; JSON and CSV always have seconds"},
    {.name = "sort",
     .value = "KEY",
     .words = orders,
     .help = "command or mean-time (default: the summary by time, and tables by command)"},
    {.name = "style",
     .value = "STYLE",
     .words = looks,
     .help = "auto, full, color (no progress bar), nocolor, basic (neither) or none (no output)"},
    {0},
};

static const struct format {
    const char *option;
    bool takes_path;
    void (*write)(const struct results *results, FILE *out);
} formats[] = {
    {"json", false, results_write_json_rows},
    {"csv", false, results_write_csv},
    {"markdown", false, results_write_markdown},
    {"export-json", true, results_write_json},
    {"export-csv", true, results_write_csv},
    {"export-markdown", true, results_write_markdown},
    {"export-asciidoc", true, results_write_asciidoc},
    {"export-orgmode", true, results_write_org},
};

static bool has_look(const struct arguments *arguments, enum look look)
{
    return strcmp(option_text(arguments, "style", looks[LOOK_AUTO]), looks[look]) == 0;
}

/* "-" is standard output. NULL if the format is not wanted. */
static const char *path_of(const struct arguments *arguments, const struct format *format)
{
    if (format->takes_path)
        return option_text(arguments, format->option, NULL);
    return option_given(arguments, format->option) ? "-" : NULL;
}

static bool is_printed(const struct arguments *arguments, const struct format *format)
{
    const char *path = path_of(arguments, format);
    return path && destination_is_standard(path);
}

static struct error *read_manner(const struct arguments *arguments, struct results *results)
{
    int unit = -1, order = ORDER_USUAL;
    TRY(option_choice(arguments, "time-unit", &unit));
    TRY(option_choice(arguments, "sort", &order));
    results->unit = unit < 0 ? NULL : &time_units[unit];
    results->order = order;
    return NULL;
}

/* A pipe's reader would take a trial for the end of the file. */
static struct error *check_writable(const char *path)
{
    struct stat file;
    if (!path || (stat(path, &file) == 0 && S_ISFIFO(file.st_mode)))
        return NULL;
    AUTO(replacement_close) struct replacement trial = {0};
    return destination_open(path, &trial);
}

struct error *bench_check_outputs(const struct arguments *arguments)
{
    int look = LOOK_AUTO;
    TRY(option_choice(arguments, "style", &look));
    if (look != LOOK_AUTO)
        terminal_set_colour(look == LOOK_FULL || look == LOOK_COLOUR);
    TRY(read_manner(arguments, &(struct results){0}));
    const char *printed = NULL;
    for (const struct format *format = formats; format < formats + COUNT_OF(formats); format++) {
        if (!is_printed(arguments, format))
            TRY(check_writable(path_of(arguments, format)));
        else if (printed)
            return error_usage("--%s and --%s both want standard output", printed, format->option);
        else
            printed = format->option;
    }
    return NULL;
}

bool bench_shows_text(const struct arguments *arguments)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (is_printed(arguments, &formats[i]))
            return false;
    }
    return !has_look(arguments, LOOK_NONE);
}

bool bench_shows_progress(const struct arguments *arguments)
{
    return has_look(arguments, LOOK_AUTO) || has_look(arguments, LOOK_FULL) ||
           has_look(arguments, LOOK_NO_COLOUR);
}

static struct error *write_format(const struct format *format, const char *path,
                                  const struct results *results)
{
    AUTO(replacement_close) struct replacement file = {0};
    TRY(destination_open(path, &file));
    format->write(results, destination_stream(&file));
    return destination_commit(&file);
}

static void print_warnings(const struct results *results)
{
    VECTOR_EACH (result, &results->list) {
        VECTOR_EACH (warning, &results->warnings) {
            if (warning->entry == result->entry)
                terminal_warning("'%s': %s", result->label, warning->text);
        }
    }
    VECTOR_EACH (warning, &results->warnings) {
        if (!warning->entry)
            terminal_warning("%s", warning->text);
    }
}

struct error *bench_show(const struct arguments *arguments, const struct bench_plan *plan)
{
    AUTO(results_free) struct results results = {0};
    TRY(read_manner(arguments, &results));
    results_gather(plan, &results);
    if (results.list.count == 0) {
        if (plan->interrupted_by)
            terminal_message("interrupted before any run had finished");
        return NULL;
    }
    struct error *error = NULL;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        const char *path = path_of(arguments, &formats[i]);
        if (path)
            error = error_first(error, write_format(&formats[i], path, &results));
    }
    if (bench_shows_text(arguments))
        results_write_text(&results, stdout);
    error = error_first(error, terminal_flush_output());
    if (!has_look(arguments, LOOK_NONE))
        print_warnings(&results);
    return error;
}
