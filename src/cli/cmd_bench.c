#include "base/suggest.h"
#include "cli/bench/call.h"
#include "cli/bench/keeping.h"
#include "cli/bench/suites.h"
#include "cli/bench/weighing.h"
#include "cli/record_options.h"
#include "cli/terminal.h"

/* To those who come from hyperfine, --runs is exact. */
static void explain_early_stop(const struct bench_plan *plan)
{
    if (!plan->limits.needs_ratio || plan->interrupted_by)
        return;
    VECTOR_EACH (entry, &plan->entries) {
        if (!entry->failure && entry->stop == BENCH_STOP_EARLY) {
            terminal_message("the intervals were tight after %zu runs; --precision 0 makes all "
                             "that --runs asks for",
                             entry->series.runs.count);
            return;
        }
    }
}

/* A mistyped subcommand is taken for a command to time, which then cannot even start. */
static void hint_at_subcommand(const struct arguments *arguments)
{
    struct suggestions near = {.wanted = arguments->operands.items[0]};
    for (const struct command *const *each = arguments->command->subcommands; *each; each++)
        suggestions_offer(&near, command_last_word(*each));
    if (near.count > 0)
        terminal_message("'%s' is taken for a command to time; did you mean 'tare bench %s'?",
                         near.wanted, near.best[0].name);
}

static struct error *time_commands(const struct arguments *arguments, int *status)
{
    AUTO(bench_plan_free) struct bench_plan plan = bench_plan_new();
    TRY(bench_read_settings(arguments, &plan));
    TRY(bench_read_commands(arguments, &plan));
    AUTO(weighing_free) struct weighing weighing = {0};
    TRY(weighing_read(arguments, &plan, &weighing));
    TRY(bench_check_outputs(arguments));
    struct keeping keeping = {0};
    TRY(keeping_start(arguments, &keeping));
    keeping_attach(&keeping, &plan);
    /* What has finished is shown even after a failure. */
    struct error *failure = bench_run_shown(arguments, &plan, status);
    if (failure && plan.entries.items[0].series.runs.count == 0)
        hint_at_subcommand(arguments);
    failure = error_first(failure, keeping_finish(&keeping));
    failure = error_first(failure, bench_show(arguments, &plan));
    if (bench_shows_text(arguments))
        weighing_print(&weighing);
    if (!failure && bench_shows_text(arguments))
        explain_early_stop(&plan);
    return failure;
}

static struct error *run(const struct arguments *arguments, int *status)
{
    if (bench_wants_suite(arguments))
        return bench_run_suite(arguments, status);
    return time_commands(arguments, status);
}

static const struct example examples[] = {
    {"tare bench './old input' './new input'", "Find out which is faster, and by how much"},
    {"tare bench -p 'make clean' -P jobs 1 8 'make -j {jobs}'", "Scan a parameter"},
    {"tare bench --runs 30 --export-json times.json ./app", "Keep every run's ten metrics"},
    {"tare bench --overhead --heap ./app", "See what each layer of tare record --heap costs"},
    {"tare bench --tool 'perf record -g --' ./app", "Weigh another profiler"},
    {"tare bench --suite suite.yaml --group quick", "Run some of a project's jobs"},
    {0},
};

static const struct command *const subcommands[] = {&bench_history_command, &bench_compare_command,
                                                    &bench_send_command, NULL};

const struct command bench_command = {
    .name = "bench",
    .summary = "time commands, and compare them with honest intervals",
    .usage = "[OPTION]... 'COMMAND'...\n--suite FILE [OPTION]...",
    .description = "After a warm-up the commands run in rounds, each in a new random order, until "
                   "the 95% interval of every ratio is tight. Each run is measured with all the "
                   "processes that it starts.",
    .options = {bench_run_options, bench_output_options, bench_keeping_options, bench_suite_options,
                bench_overhead_options, record_source_options},
    .operands = OPERANDS_LINES,
    .subcommands = subcommands,
    .examples = examples,
    .run = run,
};
