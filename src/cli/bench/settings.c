/* The options that say how commands are run. They have hyperfine's names where it has them. */
#include "bench/words.h"
#include "cli/bench/call.h"

#include <inttypes.h>

/* Of --runs. Looking early widens the interval, which fewer runs than these would not repay. */
enum { FEWEST_OF_ASKED_RUNS = 30 };

static const char *const outputs[] = {
    [BENCH_OUTPUT_NULL] = "null",
    [BENCH_OUTPUT_PIPE] = "pipe",
    [BENCH_OUTPUT_INHERIT] = "inherit",
    NULL,
};

const struct option_spec bench_run_options[] = {
    {.name = "warmup",
     .letter = 'w',
     .value = "N",
     .heading = "How many runs",
     .help = "untimed runs of each command first (default: 1)"},
    {.name = "runs",
     .letter = 'r',
     .value = "N",
     .help = "N runs of each command; a comparison that is tight stops sooner, from 30 on, unless "
             "--precision is 0"},
    {.name = "min-runs", .letter = 'm', .value = "N", .help = "at least N runs (default: 10)"},
    {.name = "max-runs", .letter = 'M', .value = "N", .help = "at most N runs"},
    {.name = "precision",
     .value = "PERCENT",
     .help = "stop when every interval is this close to its value (default: 1; 0 is never)"},
    {.name = "max-time",
     .value = "SECONDS",
     .help = "stop after this long for each command, tight or not (default: 12)"},
    {.name = "timeout",
     .value = "SECONDS",
     .help = "a run that takes longer fails, and all its processes are ended"},
    {.name = "setup",
     .letter = 's',
     .value = "COMMAND",
     .heading = "What to run, and how",
     .help = "run this before the first run; give it once, or once for each command",
     .repeats = true},
    {.name = "prepare",
     .letter = 'p',
     .value = "COMMAND",
     .help = "run this before each run",
     .repeats = true},
    {.name = "conclude",
     .letter = 'C',
     .value = "COMMAND",
     .help = "run this after each run",
     .repeats = true},
    {.name = "cleanup",
     .letter = 'c',
     .value = "COMMAND",
     .help = "run this after the last run",
     .repeats = true},
    {.name = "parameter-scan",
     .letter = 'P',
     .value = "NAME MIN MAX",
     .more_values = 2,
     .help = "put each number from MIN to MAX in place of {NAME}",
     .repeats = true},
    {.name = "parameter-step-size", .letter = 'D', .value = "DELTA", .help = "the step of a scan"},
    {.name = "parameter-list",
     .letter = 'L',
     .value = "NAME A,B,...",
     .more_values = 1,
     .help = "put each of the values in place of {NAME}",
     .repeats = true},
    {.name = "command-name",
     .letter = 'n',
     .value = "NAME",
     .help = "what to call a command",
     .repeats = true},
    {.name = "reference",
     .value = "COMMAND",
     .help = "time this too, and compare the others with it instead of the fastest"},
    {.name = "reference-name", .value = "NAME", .help = "what to call that one"},
    {.name = "shell",
     .letter = 'S',
     .value = "SHELL",
     .help = "run commands with this shell, or with none (default: sh, if any needs a shell)"},
    {.name = "no-shell", .letter = 'N', .help = "the same as --shell none"},
    {.name = "ignore-failure",
     .letter = 'i',
     .help = "count runs whatever their exit status, and go on without a command that times out"},
    {.name = "wait-for-tree", .help = "a run lasts until the last of its processes ends"},
    {.name = "input", .value = "FILE", .help = "what commands read (default: null)"},
    {.name = "output",
     .value = "null|pipe|inherit|FILE",
     .words = outputs,
     .help =
         "where their standard output goes: null is the default, and a file's name needs a slash"},
    {.name = "show-output", .help = "the same as --output inherit, which shows errors too"},
    {.name = "seed", .value = "N", .help = "repeat the random order of an earlier call"},
    {0},
};

static struct error *read_counts(const struct arguments *arguments, struct bench_limits *limits)
{
    bool has_least = option_given(arguments, "min-runs");
    bool has_most = option_given(arguments, "max-runs"), has_runs = option_given(arguments, "runs");
    bool may_stop = option_given(arguments, "precision") || option_given(arguments, "max-time");
    TRY(refuse_both(arguments, "runs", "max-runs"));
    limits->needs_ratio = has_runs && !may_stop && !has_least;
    if (limits->needs_ratio)
        limits->least_runs = FEWEST_OF_ASKED_RUNS;
    TRY(option_integer(arguments, "warmup", 0, INT32_MAX, &limits->warmup_runs));
    TRY(option_integer(arguments, "min-runs", 1, INT32_MAX, &limits->least_runs));
    TRY(option_integer(arguments, "max-runs", 1, INT32_MAX, &limits->most_runs));
    TRY(option_integer(arguments, "runs", 1, INT32_MAX, &limits->most_runs));
    if (has_runs && !option_given(arguments, "max-time"))
        limits->budget_ns = INT64_MAX;
    if (has_least && (has_most || has_runs) && limits->least_runs > limits->most_runs)
        return error_usage("--min-runs is above the limit of %" PRId64 " runs", limits->most_runs);
    if (has_least)
        limits->most_runs = GREATEST(limits->most_runs, limits->least_runs);
    else
        limits->least_runs = LEAST(limits->least_runs, limits->most_runs);
    return NULL;
}

static struct error *read_limits(const struct arguments *arguments, struct bench_limits *limits)
{
    double percent = 100 * limits->precision;
    TRY(read_counts(arguments, limits));
    TRY(option_percent(arguments, "precision", &percent));
    limits->precision = percent / 100;
    TRY(option_seconds(arguments, "max-time", &limits->budget_ns));
    return option_seconds(arguments, "timeout", &limits->timeout_ns);
}

static struct error *read_streams(const struct arguments *arguments, struct bench_plan *plan)
{
    const char *input = option_text(arguments, "input", NULL);
    if (input)
        plan->input_path = strcmp(input, "null") == 0 ? NULL : input;

    bool shows = option_given(arguments, "show-output");
    const char *output = option_text(arguments, "output", shows ? "inherit" : NULL);
    if (option_nth(arguments, "output", shows ? 0 : 1))
        return error_usage("give --output or --show-output once, for all the commands");
    if (!output)
        return NULL;
    plan->output_path = output;
    for (plan->output = 0; plan->output < BENCH_OUTPUT_FILE; plan->output++) {
        if (strcmp(output, outputs[plan->output]) == 0)
            return NULL;
    }
    if (!strchr(output, '/'))
        return error_usage("--output takes null, pipe, inherit or a path; for a file, write ./%s",
                           output);
    return NULL;
}

static struct error *read_shell(const struct arguments *arguments, struct bench_plan *plan)
{
    const char *shell = option_text(arguments, "shell", NULL);
    TRY(refuse_both(arguments, "shell", "no-shell"));
    if (!shell || strcmp(shell, "none") == 0)
        return NULL;
    const char *const *words;
    TRY(words_split(&plan->arena, strcmp(shell, "default") == 0 ? "sh" : shell, &words));
    if (!words[0])
        return error_usage("--shell takes the name of a shell, none or default");
    plan->shell = words_join(&plan->arena, words, (const char *[]){"-c", NULL});
    return NULL;
}

struct error *bench_read_settings(const struct arguments *arguments, struct bench_plan *plan)
{
    int64_t seed = (int64_t)plan->seed;
    TRY(option_integer(arguments, "seed", 0, UINT32_MAX, &seed));
    plan->seed = (uint64_t)seed;
    plan->ignores_failure |= option_given(arguments, "ignore-failure");
    plan->keeps_going |= plan->ignores_failure;
    plan->waits_for_tree |= option_given(arguments, "wait-for-tree");
    TRY(read_limits(arguments, &plan->limits));
    TRY(read_streams(arguments, plan));
    return read_shell(arguments, plan);
}
