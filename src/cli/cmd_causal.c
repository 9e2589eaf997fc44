#include "base/clock.h"
#include "causal/causal.h"
#include "cli/recording.h"
#include "cli/shared_options.h"

#include <string.h>

enum { USUAL_FREQUENCY = 2000, LOWEST_FREQUENCY = 100, HIGHEST_FREQUENCY = 20000 };
enum { SPEEDUP_STEP = 5 };

enum { BY_FUNCTION, BY_LINE, BY_STAGE };
static const char *const keys[] = {"function", "line", "stage", NULL};
static const char *const methods[] = {
    [METHOD_DILATION] = "dilation", [METHOD_DELAY] = "delay", NULL};

/* The options, and what they borrow. */
struct wishes {
    struct causal_options options;
    struct arena arena;
};

static void wishes_free(struct wishes *wishes)
{
    recording_free_options(&wishes->options.record);
    vector_free(&wishes->options.points);
    vector_free(&wishes->options.speedups);
    arena_free(&wishes->arena);
}

static struct code_patterns read_patterns(const struct arguments *arguments, const char *option,
                                          struct arena *arena)
{
    AUTO_VECTOR string_list list = {0};
    read_list(arguments, option, &list);
    if (list.count == 0)
        return (struct code_patterns){0};
    return (struct code_patterns){arena_copy(arena, list.items, list.count * sizeof *list.items),
                                  list.count};
}

static struct error *read_code(const struct arguments *arguments, struct wishes *wishes)
{
    int by = BY_FUNCTION;
    TRY(option_choice(arguments, "by", &by));
    struct arena *arena = &wishes->arena;
    struct code_patterns only = read_patterns(arguments, "only", arena);
    wishes->options.by_stage = by == BY_STAGE;
    wishes->options.code = (struct labeller_options){
        .by_line = by == BY_LINE,
        .only = only.items,
        .only_count = only.count,
        .binaries = {read_patterns(arguments, "binary-scope", arena),
                     read_patterns(arguments, "binary-exclude", arena)},
        .sources = {read_patterns(arguments, "source-scope", arena),
                    read_patterns(arguments, "source-exclude", arena)},
        .functions = {read_patterns(arguments, "function-scope", arena),
                      read_patterns(arguments, "function-exclude", arena)}};
    return NULL;
}

/* The first that is not among the arguments of a template or a function. */
static char *find_comma(char *text)
{
    for (int depth = 0; *text; text++) {
        depth += (*text == '<' || *text == '(') - (*text == '>' || *text == ')');
        if (*text == ',' && depth <= 0)
            return text;
    }
    return NULL;
}

static struct error *read_points(const struct arguments *arguments, struct wishes *wishes)
{
    const char *text;
    for (size_t i = 0; (text = option_nth(arguments, "progress", i)); i++)
        vector_push(&wishes->options.points, {text, NULL});
    for (size_t i = 0; (text = option_nth(arguments, "latency", i)); i++) {
        char *begin = arena_strdup(&wishes->arena, text), *comma = find_comma(begin);
        if (comma)
            *comma = '\0';
        if (!comma || !*begin || !comma[1] || strcmp(begin, comma + 1) == 0)
            return error_usage("--latency takes two different functions, BEGIN,END, not '%s'",
                               text);
        vector_push(&wishes->options.points, {begin, comma + 1});
    }
    return NULL;
}

static struct error *add_speedup(struct causal_options *options, const char *text)
{
    char *end;
    long speedup = strtol(text, &end, 10);
    if (end == text || end[*end == '%'] || speedup < 0 || speedup > 100 || speedup % SPEEDUP_STEP)
        return error_usage("--speedups takes percentages from 0 to 100 in steps of %d, not '%s'",
                           SPEEDUP_STEP, text);
    if (speedup > HIGHEST_DILATED_SPEEDUP && options->method == METHOD_DILATION)
        return error_usage("dilation cannot reach a speedup of %ld%%", speedup);
    VECTOR_EACH (earlier, &options->speedups) {
        if (*earlier == speedup)
            return NULL;
    }
    if (speedup > 0)
        vector_push(&options->speedups, (int)speedup);
    return NULL;
}

static struct error *read_speedups(const struct arguments *arguments, struct wishes *wishes)
{
    char *rest = arena_strdup(&wishes->arena, option_text(arguments, "speedups", NULL));
    while (rest)
        TRY(add_speedup(&wishes->options, strsep(&rest, ",")));
    if (option_given(arguments, "speedups") && wishes->options.speedups.count == 0)
        return error_usage("--speedups needs one above 0; every round has a baseline");
    return NULL;
}

static struct error *check_together(const struct causal_options *options)
{
    if (!options->record.command)
        return error_usage("there is no command to profile: give -- COMMAND%s",
                           options->points.count > 0 ? " (here -p is --progress: tare causal "
                                                       "cannot attach to a process)"
                                                     : "");
    if (options->end_to_end && (options->points.count > 0 || options->record.delay_ns > 0))
        return error_usage("--end-to-end times whole runs, so it goes with neither --progress, "
                           "--latency nor --delay");
    if (!options->end_to_end && options->most_runs > 0)
        return error_usage("--runs is for --end-to-end; --append adds another run to a profile");
    return NULL;
}

static struct error *read_wishes(const struct arguments *arguments, struct wishes *wishes)
{
    struct causal_options *options = &wishes->options;
    int method = METHOD_BEST, sampler = SAMPLER_ANY;
    int64_t frequency = USUAL_FREQUENCY;
    TRY(recording_read_options(arguments, &options->record));
    TRY(option_choice(arguments, "method", &method));
    TRY(option_choice(arguments, "sampler", &sampler));
    TRY(option_integer(arguments, "frequency", LOWEST_FREQUENCY, HIGHEST_FREQUENCY, &frequency));
    TRY(option_integer(arguments, "runs", 1, INT32_MAX, &options->most_runs));
    options->method = (enum method_choice)method;
    options->record.sampler = (enum sampler_choice)sampler;
    options->uses_perf_events = sampler != SAMPLER_TIMER;
    options->period_ns = SECOND / frequency;
    options->end_to_end = option_given(arguments, "end-to-end");
    options->appends = option_given(arguments, "append");
    TRY(read_code(arguments, wishes));
    TRY(read_points(arguments, wishes));
    TRY(read_speedups(arguments, wishes));
    return check_together(options);
}

static struct error *profile(const void *options, struct supervisor *supervisor, char **path)
{
    return causal_profile(options, supervisor, path);
}

static struct error *run(const struct arguments *arguments, int *status)
{
    AUTO(wishes_free) struct wishes wishes = {0};
    TRY(read_wishes(arguments, &wishes));
    return recording_run(arguments, &(struct recording_job){profile, &wishes.options, "causal"},
                         status);
}

#define SCOPE_OPTION(option, text)                                                                 \
    {                                                                                              \
        .name = (option), .value = "PATTERN", .repeats = true, .help = (text)                      \
    }

static const struct option_spec options[] = {
    {.name = "append", .help = "add to the profile's experiments on the same build"},
    {.name = "quiet", .letter = 'q', .help = "print no report"},
    {.name = "progress",
     .letter = 'p',
     .value = "FUNCTION",
     .heading = "Measuring progress",
     .repeats = true,
     .help = "each call of this function, or visit of FILE:LINE, is a unit of work"},
    {.name = "latency",
     .value = "BEGIN,END",
     .repeats = true,
     .help = "a request lasts from a call of one function to a call of the other"},
    {.name = "end-to-end", .help = "run the command again and again, and time whole runs"},
    {.name = "runs", .value = "N", .help = "with --end-to-end: at most this many"},
    {.name = "by",
     .value = "function|line|stage",
     .words = keys,
     .heading = "Choosing code",
     .help = "what to select (default: function)"},
    {.name = "only",
     .value = "NAME",
     .repeats = true,
     .help = "select only this function, FILE:LINE or stage, with all that it calls"},
    {.name = "binary-scope",
     .letter = 'b',
     .value = "PATTERN",
     .repeats = true,
     .help = "select code in these binaries (default: all but the system's libraries)"},
    {.name = "source-scope",
     .letter = 's',
     .value = "PATTERN",
     .repeats = true,
     .help = "select code from these files (default: all but the system's headers)"},
    SCOPE_OPTION("function-scope", "select code in these functions"),
    SCOPE_OPTION("binary-exclude", "charge the time in these binaries to their callers"),
    SCOPE_OPTION("source-exclude", "the same for source files"),
    SCOPE_OPTION("function-exclude", "the same for functions"),
    {.name = "speedups",
     .value = "PERCENT,...",
     .heading = "Experiments",
     .help = "try only these, such as 25,50; each is a multiple of 5"},
    {.name = "delay", .value = "SECONDS", .help = "start experimenting after this time"},
    {.name = "duration",
     .value = "SECONDS",
     .help = "stop after this time; the command is left to finish"},
    {.name = "method",
     .value = "dilation|delay",
     .words = methods,
     .help = "use only this one (default: dilation up to 80%, and delays above)"},
    {.name = "frequency",
     .letter = 'F',
     .value = "HZ",
     .help = "ticks per second of CPU time (default: 2000)"},
    SAMPLER_OPTION,
    DEBUGINFOD_OPTION,
    {0},
};

static const struct example examples[] = {
    {"tare causal -- ./server",
     "A program with TARE_PROGRESS or coz.h: what is worth speeding up?"},
    {"tare causal --progress handle_request --delay 2 -- ./server",
     "The same with no change to the source, after its start-up"},
    {"tare causal --end-to-end -- ./compress big.tar", "A program that does one job and exits"},
    {"tare causal --only parse --speedups 25,50 -- ./server", "What would a faster parse gain?"},
    {0},
};

const struct command causal_command = {
    .name = "causal",
    .summary = "predict what making each part of a program faster would gain",
    .usage = "[OPTION]... -- COMMAND [ARGUMENT]...",
    .description =
        "Makes one function, line or stage at a time virtually faster, by slowing all the rest, "
        "and measures the effect on throughput or latency. The program runs two to four times "
        "slower "
        "meanwhile. The report goes to stderr, and the exit status is the command's.\n"
        "Progress is counted at TARE_PROGRESS and latency pairs, at the points of coz.h, and at "
        "what --progress and --latency name.",
    .options = {profile_output_options, options},
    .examples = examples,
    .operands = OPERANDS_PROGRAM,
    .run = run,
};
