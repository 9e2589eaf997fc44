#include "cli/shared_options.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

const struct option_spec format_options[] = {
    {.name = "json", .help = "print the rows as a JSON array of objects"},
    {.name = "csv", .help = "print the rows as CSV, with a header"},
    {0},
};

const struct option_spec profile_output_options[] = {
    {.name = "output",
     .letter = 'o',
     .value = "FILE",
     .help = "write this profile (default: " USUAL_PROFILE ")"},
    {0},
};

/* Those that a recording can have. Events and imported files bring more. */
static const char *const usual_metrics[] = {
    "cpu",         "off-cpu", "wall",      "alloc",    "alloc-count", "peak", "leaked",
    "short-lived", "growth",  "shrinkage", "retained", "lost",        NULL};

const struct option_spec filter_options[] = {
    {.name = "metric",
     .value = "NAME",
     .words = usual_metrics,
     .heading = "Choosing samples",
     .help = "what to weigh stacks by (default: cpu, or an imported file's own): off-cpu or wall "
             "for waits; for heaps alloc, peak, leaked, short-lived, growth or shrinkage, in "
             "bytes, or in blocks as in alloc-count; for heap graphs retained or lost"},
    {.name = "graph", .value = "N", .help = "only this heap graph, from 1 in order of time"},
    {.name = "process", .value = "PID|NAME", .help = "only this process", .repeats = true},
    {.name = "thread", .value = "TID|NAME", .help = "only this thread", .repeats = true},
    {.name = "stage",
     .value = "NAME|PATH",
     .help = "only this stage, with those inside it; NAME/other is without them",
     .repeats = true},
    {.name = "heap",
     .value = "NAME",
     .help = "only this heap: malloc, mmap or one that the program named",
     .repeats = true},
    {.name = "label",
     .value = "KEY=VALUE",
     .help = "only what has this label, from tare record --label or a pprof file",
     .repeats = true},
    {.name = "since", .value = "SECONDS", .help = "only from this long after the start"},
    {.name = "until", .value = "SECONDS", .help = "only up to this long after the start"},
    PATTERN_OPTIONS,
    {0},
};

struct error *read_format(const struct arguments *arguments, enum print_format *format)
{
    bool json = option_given(arguments, "json"), csv = option_given(arguments, "csv");
    *format = json ? PRINT_JSON : csv ? PRINT_CSV : PRINT_TEXT;
    return refuse_both(arguments, "json", "csv");
}

void read_list(const struct arguments *arguments, const char *option, string_list *list)
{
    const char *value;
    while ((value = option_nth(arguments, option, list->count)))
        vector_push(list, value);
}

struct error *read_numbers(const struct arguments *arguments, const char *option, int64_t most,
                           number_list *list)
{
    const char *value;
    for (size_t i = 0; (value = option_nth(arguments, option, i)); i++) {
        char *end;
        for (const char *at = value;; at = end + 1) {
            errno = 0;
            int64_t number = strtoll(at, &end, 10);
            if (!isdigit((unsigned char)*at) || errno || number > most || (*end && *end != ','))
                return error_usage("--%s takes whole numbers from 0 to %" PRId64
                                   " with commas between them, not '%s'",
                                   option, most, value);
            vector_push(list, number);
            if (!*end)
                break;
        }
    }
    return NULL;
}

struct error *read_filter(const struct arguments *arguments, struct filter *filter)
{
    filter->metric = option_text(arguments, "metric", NULL);
    read_list(arguments, "process", &filter->processes);
    read_list(arguments, "thread", &filter->threads);
    read_list(arguments, "stage", &filter->stages);
    read_list(arguments, "heap", &filter->heaps);
    TRY(option_integer(arguments, "graph", 1, INT32_MAX, &filter->graph));
    read_list(arguments, "label", &filter->labels);
    read_list(arguments, "focus", &filter->focus);
    read_list(arguments, "ignore", &filter->ignore);
    filter->has_range = option_given(arguments, "since") || option_given(arguments, "until");
    filter->since_ns = INT64_MIN;
    filter->until_ns = INT64_MAX;
    TRY(option_seconds(arguments, "since", &filter->since_ns));
    TRY(option_seconds(arguments, "until", &filter->until_ns));
    if (filter->since_ns >= filter->until_ns)
        return error_usage("--since must be earlier than --until");
    return NULL;
}

struct error *refuse_filter(const struct arguments *arguments, const char *name)
{
    const char *given = option_given_of(arguments, filter_options);
    return given ? error_usage("--%s does not apply to '%s'", given, name) : NULL;
}

struct error *read_profile_output(const struct arguments *arguments, const char **path)
{
    *path = option_text(arguments, "output", USUAL_PROFILE);
    if (!**path || strcmp(*path, "-") == 0)
        return error_usage("a profile is a database, and needs the name of a file");
    return NULL;
}
