#include "cli/bench/suites.h"

#include "bench/words.h"
#include "cli/bench/call.h"
#include "cli/bench/keeping.h"
#include "cli/bench/suite_list.h"
#include "cli/bench/weighing.h"
#include "cli/terminal.h"

#include <math.h>

const struct option_spec bench_suite_options[] = {
    {.name = "suite",
     .value = "FILE",
     .heading = "Suites",
     .help = "run the jobs of this YAML file"},
    {.name = "job", .value = "NAME", .repeats = true, .help = "only jobs of this name or pattern"},
    {.name = "group", .value = "NAME", .repeats = true, .help = "only jobs in this group"},
    MODE_OPTION,
    {.name = "list", .help = "show what the suite would run, and run nothing"},
    {0},
};

/* What a suite says for itself. */
static const char *const foreign_options[] = {
    "setup",
    "prepare",
    "conclude",
    "cleanup",
    "parameter-scan",
    "parameter-list",
    "parameter-step-size",
    "command-name",
    "reference",
    "reference-name",
};

struct job_run {
    struct bench_plan plan;
    struct weighing weighing;
};

struct suite_run {
    const struct arguments *arguments;
    struct suite suite;
    struct suite_choice choice;
    VECTOR(struct job_run *) jobs; /* those that were started */
    struct keeping keeping;
};

static void suite_run_free(struct suite_run *run)
{
    VECTOR_EACH (job, &run->jobs) {
        weighing_free(&(*job)->weighing);
        bench_plan_free(&(*job)->plan);
        free(*job);
    }
    vector_free(&run->jobs);
    suite_choice_free(&run->choice);
    suite_free(&run->suite);
}

bool bench_wants_suite(const struct arguments *arguments)
{
    return option_given_of(arguments, bench_suite_options);
}

static struct error *check_call(const struct arguments *arguments)
{
    if (!option_given(arguments, "suite"))
        return error_usage("--job, --group, --mode and --list need --suite");
    if (arguments->operands.count > 0)
        return error_usage("a suite has its own commands; to choose among them, use --job");
    for (size_t i = 0; i < COUNT_OF(foreign_options); i++) {
        if (option_given(arguments, foreign_options[i]))
            return error_usage("--%s does not apply to a suite, whose jobs say that themselves",
                               foreign_options[i]);
    }
    if (weighing_is_mentioned(arguments))
        return error_usage("a suite weighs profilers by its keys 'record', 'matrix' and 'tools'");
    AUTO(bench_plan_free) struct bench_plan trial = bench_plan_new();
    return bench_read_settings(arguments, &trial);
}

static struct error *check_record_options(const char *const *options)
{
    AUTO(arena_free) struct arena arena = {0};
    return weighing_spell(options, &arena, &options);
}

static const char *const *values_of(const struct arguments *arguments, const char *option,
                                    struct arena *arena)
{
    const char *const *values = NULL, *value;
    for (size_t i = 0; (value = option_nth(arguments, option, i)); i++)
        values = words_join(arena, values, (const char *[]){value, NULL});
    return values;
}

static struct error *choose_jobs(struct suite_run *run)
{
    const struct arguments *arguments = run->arguments;
    struct suite_filter filter = {.names = values_of(arguments, "job", &run->choice.arena),
                                  .groups = values_of(arguments, "group", &run->choice.arena)};
    TRY(bench_read_modes(arguments, &filter.modes));
    TRY(suite_read(option_text(arguments, "suite", NULL), check_record_options, &run->suite));
    return suite_choose(&run->suite, &filter, &run->choice);
}

static void set_counts(const struct suite_job *job, struct bench_limits *limits)
{
    if (job->runs > 0) {
        limits->least_runs = limits->most_runs = job->runs;
        limits->budget_ns = INT64_MAX;
    }
    if (job->most_runs > 0)
        limits->most_runs = job->most_runs;
    if (job->least_runs > 0)
        limits->least_runs = job->least_runs;
    limits->least_runs = LEAST(limits->least_runs, limits->most_runs);
}

static struct error *set_limits(const struct arguments *arguments, const struct suite_job *job,
                                struct bench_plan *plan)
{
    if (!option_given(arguments, "runs") && !option_given(arguments, "min-runs") &&
        !option_given(arguments, "max-runs"))
        set_counts(job, &plan->limits);
    if (job->warmup_runs >= 0)
        plan->limits.warmup_runs = job->warmup_runs;
    if (job->timeout_ns >= 0)
        plan->limits.timeout_ns = job->timeout_ns;
    plan->ignores_failure = job->ignores_failure;
    plan->keeps_going = true;
    return bench_read_settings(arguments, plan);
}

static struct error *add_ladders(struct job_run *run, struct ladder_wish wish,
                                 struct suite_ways ways, bool are_tools)
{
    for (const struct suite_way *way = ways.items; way && way < ways.items + ways.count; way++) {
        wish.label = way->label;
        if (are_tools)
            wish.tool = way->words;
        else
            TRY(weighing_spell(way->words, &run->plan.arena, &wish.record_options));
        TRY(weighing_add(&run->plan, &wish, &run->weighing));
    }
    return NULL;
}

static struct error *make_plan(const struct arguments *arguments, const struct chosen_job *chosen,
                               struct job_run *run)
{
    const struct suite_job *job = chosen->job;
    struct bench_plan *plan = &run->plan;
    TRY(set_limits(arguments, job, plan));
    struct bench_app *app = arena_copy(&plan->arena, &job->app, sizeof job->app);
    if (job->line)
        TRY(bench_read_line(arguments, plan, job->line, words_need_shell(job->line), app));
    struct bench_entry entry = {.hooks = job->hooks, .against = BENCH_AGAINST_NONE};
    struct ladder_wish wish = {.app = app, .model = entry, .modes = chosen->modes};
    TRY(add_ladders(run, wish, chosen->recordings, false));
    TRY(add_ladders(run, wish, chosen->tools, true));
    if (run->weighing.ladders.count == 0) {
        entry.series = (struct bench_series){.app = app, .config = &bench_baseline};
        entry.words = words_join(&plan->arena, app->launcher, app->command);
        vector_push(&plan->entries, entry);
    }
    return NULL;
}

static struct error *run_job(struct suite_run *run, const struct chosen_job *chosen,
                             struct job_run *job, int *status)
{
    TRY(make_plan(run->arguments, chosen, job));
    keeping_attach(&run->keeping, &job->plan);
    return bench_run_shown(run->arguments, &job->plan, status);
}

static void run_jobs(struct suite_run *run, int *status)
{
    VECTOR_EACH (chosen, &run->choice.jobs) {
        struct job_run *job = NEW(struct job_run);
        job->plan = bench_plan_new();
        vector_push(&run->jobs, job);
        const char *name = chosen->job->app.name;
        if (bench_shows_text(run->arguments) && bench_shows_progress(run->arguments))
            terminal_message("job %zu of %zu: %s", run->jobs.count, run->choice.jobs.count, name);
        struct error *error = run_job(run, chosen, job, status);
        if (error) {
            terminal_message("job %s: %s", name, error->message);
            *status = STATUS_FAILURE;
        }
        error_free(error);
        if (job->plan.interrupted_by) {
            *status = STATUS_SIGNALLED + job->plan.interrupted_by;
            return;
        }
    }
}

/* As one plan, so that each export has them all. */
static struct error *show_jobs(const struct suite_run *run)
{
    struct bench_plan whole = vector_last(&run->jobs)->plan;
    memset(&whole.entries, 0, sizeof whole.entries);
    VECTOR_EACH (job, &run->jobs) {
        const struct bench_plan *plan = &(*job)->plan;
        int first = (int)whole.entries.count;
        VECTOR_EACH (entry, &plan->entries) {
            vector_push(&whole.entries, *entry);
            vector_last(&whole.entries).against += entry->against >= 0 ? first : 0;
        }
        whole.others_cpus = fmax(whole.others_cpus, plan->others_cpus);
        whole.cpus = GREATEST(whole.cpus, plan->cpus);
    }
    struct error *error = bench_show(run->arguments, &whole);
    vector_free(&whole.entries);
    VECTOR_EACH (job, &run->jobs) {
        if (bench_shows_text(run->arguments))
            weighing_print(&(*job)->weighing);
    }
    return error;
}

struct error *bench_run_suite(const struct arguments *arguments, int *status)
{
    AUTO(suite_run_free) struct suite_run run = {.arguments = arguments};
    TRY(check_call(arguments));
    TRY(choose_jobs(&run));
    if (option_given(arguments, "list"))
        return bench_list_suite(arguments, &run.choice);
    TRY(bench_check_outputs(arguments));
    TRY(keeping_start(arguments, &run.keeping));
    run_jobs(&run, status);
    struct error *error = keeping_finish(&run.keeping);
    return error_first(error, show_jobs(&run));
}
