#include "bench/database/describe.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/text_stream.h"
#include "bench/identity/machine.h"
#include "bench/own_build.h"
#include "bench/words.h"
#include "codec/json_writer.h"

#include <errno.h>
#include <fnmatch.h>
#include <math.h>
#include <sys/random.h>
#include <sys/utsname.h>
#include <unistd.h>

void describer_free(struct describer *describer)
{
    digest_cache_free(&describer->files);
    row_free(&describer->sdk);
    map_free(&describer->builds);
    arena_free(&describer->arena);
}

static void set_time(struct row *row, const char *name, int64_t ns)
{
    time_t seconds = ns / SECOND;
    struct tm parts;
    char whole[32] = "";
    strftime(whole, sizeof whole, "%F %T", gmtime_r(&seconds, &parts));
    AUTO_FREE char *text = mem_printf("%s.%06d", whole, (int)(ns % SECOND / MICROSECOND));
    row_set_text(row, name, text);
}

struct error *describe_sitting(const char *tag, struct row *sitting)
{
    TRY(digest_check());
    char noise[16];
    if (getrandom(noise, sizeof noise, 0) != sizeof noise)
        return error_errno(errno, "cannot get random bytes");
    struct utsname system = {0};
    uname(&system);
    AUTO_FREE char *machine = machine_describe(), *folder = getcwd(NULL, 0);
    row_set_text(sitting, "hash_id", digest_of_bytes(noise, sizeof noise).hex);
    set_time(sitting, "started_at", clock_ns(CLOCK_REALTIME));
    row_set_text(sitting, "host", system.nodename);
    row_set_text(sitting, "machine", machine);
    row_set_text(sitting, "folder", folder);
    row_set_text(sitting, "tag", tag);
    return NULL;
}

static bool is_secret(const char *name)
{
    static const char *const patterns[] = {"*PASSW*",  "*_PWD",       "*SECRET*",    "*TOKEN",
                                           "*API_KEY", "*ACCESS_KEY", "*PRIVATE_KEY"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        if (fnmatch(patterns[i], name, FNM_CASEFOLD) == 0)
            return true;
    }
    return false;
}

/* Of a SCHEME://USER:PASSWORD@HOST. A password may hold any sign, so the last @ ends it. */
static const char *without_url_password(struct arena *arena, const char *variable)
{
    const char *scheme_end = strstr(variable, "://");
    const char *colon = scheme_end ? strchr(scheme_end + 1, ':') : NULL;
    const char *at_sign = colon ? strrchr(colon, '@') : NULL;
    if (!at_sign)
        return variable;
    AUTO_FREE char *hidden =
        mem_printf("%.*s:(hidden)%s", (int)(colon - variable), variable, at_sign);
    return arena_strdup(arena, hidden);
}

/* Sorted, so that their order is no part of an app. */
static const char *const *public_variables(struct arena *arena, const char *const *environment)
{
    size_t count = words_count(environment);
    const char **variables = arena_alloc(arena, (count + 1) * sizeof *variables);
    for (size_t i = 0; i < count; i++) {
        const char *name = arena_copy(arena, environment[i], strcspn(environment[i], "="));
        AUTO_FREE char *hidden = mem_printf("%s=(hidden)", name);
        variables[i] = is_secret(name) ? arena_strdup(arena, hidden)
                                       : without_url_password(arena, environment[i]);
    }
    qsort(variables, count, sizeof *variables, compare_strings);
    return variables;
}

/* An array, or of "NAME=VALUE" words an object. */
static void set_json(struct row *row, const char *name, const char *const *words, bool is_object)
{
    AUTO_FREE char *text = NULL;
    struct json_writer writer = {.out = text_stream_open(&text, NULL)};
    (is_object ? json_begin_object : json_begin_array)(&writer, NULL);
    for (; words && *words; words++) {
        const char *end = is_object ? strchrnul(*words, '=') : NULL;
        AUTO_FREE char *key = end ? mem_printf("%.*s", (int)(end - *words), *words) : NULL;
        json_put_string(&writer, key, end ? end + (*end == '=') : *words);
    }
    (is_object ? json_end_object : json_end_array)(&writer);
    fclose(writer.out);
    text[strcspn(text, "\n")] = '\0';
    row_set_text(row, name, text);
}

static void set_figures(struct row *row, const bench_figures *figures)
{
    VECTOR_EACH (figure, figures)
        row_set_number(row, figure->column, figure->value);
}

static void set_build(struct row *row, const struct build *build)
{
    struct utsname system = {0};
    uname(&system);
    row_set_text(row, "compiler_id", build->compiler);
    row_set_text(row, "compiler_version",
                 *build->compiler_version ? build->compiler_version : NULL);
    row_set_text(row, "library_arch", build->architecture);
    row_set_text(row, "system_name", system.sysname);
    row_set_text(row, "system_processor", system.machine);
    row_set_text(row, "system_version", system.release);
}

/* The series of a ladder share an app, and its loader need not be asked for each. */
static struct build find_build(struct describer *describer, const struct bench_app *app)
{
    union map_value *known = map_insert(&describer->builds, (uintptr_t)app, NULL);
    if (!known->pointer) {
        struct build build = build_of_app(&describer->files, app);
        known->pointer = arena_copy(&describer->arena, &build, sizeof build);
    }
    return *(const struct build *)known->pointer;
}

static void describe_app(struct describer *describer, const struct bench_app *app, struct row *row)
{
    AUTO(arena_free) struct arena arena = {0};
    const char *const *variables = public_variables(&arena, app->environment);
    const char *const *lists[] = {app->launcher, app->command, variables,
                                  (const char *[]){app->folder_name, NULL}};
    struct build build = find_build(describer, app);
    row_set_text(row, "hash_id", digest_of_lists(lists, COUNT_OF(lists)).hex);
    row_set_text(row, "md5sum", build.digest.hex);
    row_set_text(row, "name", app->name);
    row_set_text(row, "folder", app->folder_name);
    set_json(row, "command", app->command, false);
    set_json(row, "launcher", app->launcher, false);
    set_json(row, "environment", variables, true);
    set_build(row, &build);
    set_figures(row, &app->counts);
}

static void describe_sdk(struct describer *describer, struct row *row)
{
    static const char *const parts[] = {"version_major", "version_minor", "version_patch"};
    struct build build = build_of_tare(&describer->files);
    char *next = TARE_VERSION;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        row_set_number(row, parts[i], strtol(next + (i > 0), &next, 10));
    row_set_number(row, "soversion", TARE_SOVERSION);
    row_set_text(row, "hash_id", build.digest.hex);
    row_set_text(row, "git_revision", TARE_GIT_REVISION);
    set_build(row, &build);
}

static void describe_config(const struct bench_config *config, const struct row *sdk,
                            struct row *row)
{
    const char *mode = bench_mode_names[config->mode];
    bool is_baseline = config->mode == BENCH_BASELINE;
    const char *const *options = is_baseline ? NULL : config->record_options;
    const char *const *tool = is_baseline ? NULL : config->tool;
    const char *const *lists[] = {(const char *[]){mode, NULL}, options, tool,
                                  (const char *[]){row_text(sdk, "hash_id"), NULL}};
    row_set_text(row, "hash_id", digest_of_lists(lists, COUNT_OF(lists)).hex);
    row_set_text(row, "options_id", digest_of_lists(lists, COUNT_OF(lists) - 1).hex);
    row_set_text(row, "label", is_baseline ? mode : config->label);
    row_set_text(row, "benchmark_mode", mode);
    set_json(row, "record_options", options, false);
    set_json(row, "tool", tool, false);
    set_json(row, "pmc_counters", is_baseline ? NULL : config->events, false);
    if (!is_baseline)
        set_figures(row, &config->switches);
}

void describe_series(struct describer *describer, const struct bench_series *series,
                     struct record *record)
{
    const struct bench_config *config = series->config ? series->config : &bench_baseline;
    describe_app(describer, series->app, &record->app);
    if (config->mode != BENCH_BASELINE && !config->tool) {
        if (row_is_empty(&describer->sdk))
            describe_sdk(describer, &describer->sdk);
        row_merge(&record->sdk, &describer->sdk);
    }
    describe_config(config, &record->sdk, &record->config);
}

void describe_run(const struct bench_run *run, int64_t number, struct row *row)
{
    set_time(row, "executed_at", run->started_ns);
    for (enum bench_metric metric = 0; metric < BENCH_METRIC_COUNT; metric++) {
        double value = isfinite(run->metrics[metric]) ? run->metrics[metric] : 0;
        bool is_count = !*bench_metric_names[metric].unit;
        row_set(row, bench_metric_names[metric].name,
                is_count ? number_value(llround(value)) : real_value(value));
    }
    row_set_number(row, "run_number", number);
    row_set_number(row, "round_number", run->round);
    row_set(row, "user_time", real_value(run->user_seconds));
    row_set(row, "system_time", real_value(run->system_seconds));
    row_set_number(row, "exit_code", run->exit_code);
}
