#include "cli/long_options.h"

#include "base/clock.h"
#include "base/duration.h"

#define SHORTEST_PROFILE (10 * MILLISECOND)
#define LONGEST_PROFILE (INT64_C(366) * 24 * 3600 * SECOND)
#define LARGEST_SERIES (INT64_C(1) << 50)
#define SHORTEST_SLICE (100 * MILLISECOND)

/* A save holds at most one slice more than was asked for. */
enum { SLICES_KEPT = 4 };

static struct error *read_length(const struct arguments *arguments, const char *name, int64_t *ns)
{
    TRY(option_seconds(arguments, name, ns));
    if (option_given(arguments, name) && (*ns < SHORTEST_PROFILE || *ns > LONGEST_PROFILE))
        return error_usage("--%s takes a time from 10ms to a year", name);
    return NULL;
}

static struct error *read_labels(const struct arguments *arguments, struct record_options *options)
{
    const char *text;
    for (size_t i = 0; (text = option_nth(arguments, "label", i)); i++) {
        const char *equals = strchr(text, '=');
        if (!equals || equals == text)
            return error_usage("--label takes KEY=VALUE, not '%s'", text);
        char *key = mem_printf("%.*s", (int)(equals - text), text);
        vector_push(&options->labels, {key, text_value(equals + 1)});
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (strcmp(options->labels.items[earlier].key, key) == 0)
                return error_usage("--label gives '%s' twice", key);
        }
    }
    return NULL;
}

static struct error *read_thresholds(const struct arguments *arguments, threshold_list *thresholds)
{
    const char *text;
    for (size_t i = 0; (text = option_nth(arguments, "save-if-slower", i)); i++) {
        const char *equals = strrchr(text, '=');
        int64_t ns;
        if (equals == text || !duration_parse(equals ? equals + 1 : text, &ns))
            return error_usage("--save-if-slower takes a time or NAME=TIME, such as 250ms or "
                               "request=2s, not '%s'",
                               text);
        vector_push(thresholds,
                    {equals ? mem_printf("%.*s", (int)(equals - text), text) : NULL, ns});
    }
    return NULL;
}

static struct error *read_series(const struct arguments *arguments, struct series_options *series)
{
    TRY(read_length(arguments, "rotate", &series->length_ns));
    TRY(read_length(arguments, "keep-last", &series->keep_ns));
    TRY(read_thresholds(arguments, &series->thresholds));
    TRY(option_bytes(arguments, "max-disk", LARGEST_SERIES, &series->most_bytes));
    bool has_limit = option_given(arguments, "max-disk");
    series->compresses = option_given(arguments, "compress");
    TRY(refuse_both(arguments, "rotate", "keep-last"));
    if (series->thresholds.count > 0 && !series->keep_ns)
        return error_usage("--save-if-slower needs --keep-last");
    if (series->keep_ns)
        series->length_ns = GREATEST(series->keep_ns / SLICES_KEPT, SHORTEST_SLICE);
    if ((has_limit || series->compresses) && !series->length_ns)
        return error_usage("--%s needs --rotate or --keep-last",
                           has_limit ? "max-disk" : "compress");
    return NULL;
}

static struct error *check_series(const struct record_options *options)
{
    const char *name = options->series.keep_ns ? "keep-last" : "rotate";
    if (options->devices)
        return error_usage("--devices cannot go with --%s: work on a device is tied to its launch "
                           "only when the recording ends. Use --delay and --duration",
                           name);
    if (options->heap_graph)
        return error_usage("--heap-graph cannot go with --%s: it needs every live block, and each "
                           "profile of a series has only its own",
                           name);
    if (options->mode != WIRE_MODE_FULL)
        return error_usage("--%s needs --mode full, as no other writes a profile", name);
    if (options->stats)
        return error_usage("--stats cannot go with --%s: each profile has its own table of stats",
                           name);
    if (options->series.thresholds.count > 0 &&
        (!options->command || options->scope != SCOPE_FAMILY))
        return error_usage("--save-if-slower is for a command that tare launches: "
                           "other processes do not tell tare of each stage and request");
    return NULL;
}

static struct error *read_scope(const struct arguments *arguments, struct record_options *options)
{
    static const char *const for_families[] = {"pid",        "off-cpu", "os-calls",       "heap",
                                               "heap-graph", "devices", "devices-paused", "mode"};
    options->cgroup = option_text(arguments, "cgroup", NULL);
    bool is_for_all = option_given(arguments, "all");
    TRY(refuse_both(arguments, "all", "cgroup"));
    options->scope = is_for_all ? SCOPE_SYSTEM : options->cgroup ? SCOPE_CGROUP : SCOPE_FAMILY;
    if (options->scope == SCOPE_FAMILY)
        return NULL;
    const char *name = is_for_all ? "all" : "cgroup";
    for (size_t i = 0; i < COUNT_OF(for_families); i++) {
        if (option_given(arguments, for_families[i]))
            return error_usage("--%s is for one program and its descendants, so it cannot go "
                               "with --%s",
                               for_families[i], name);
    }
    if (options->sampler == SAMPLER_TIMER)
        return error_usage("--%s needs perf events, so it cannot go with --sampler timer", name);
    options->sampler = SAMPLER_PERF;
    return NULL;
}

struct error *long_run_read_options(const struct arguments *arguments,
                                    struct record_options *options)
{
    options->starts_paused = option_given(arguments, "paused");
    TRY(read_labels(arguments, options));
    TRY(read_scope(arguments, options));
    TRY(read_series(arguments, &options->series));
    return options->series.length_ns ? check_series(options) : NULL;
}

const struct option_spec long_run_options[] = {
    {.name = "all",
     .letter = 'a',
     .heading = "Whole systems and long runs",
     .help = "record the whole system; a command only sets how long"},
    {.name = "cgroup", .value = "PATH", .help = "the same for one cgroup and those below it"},
    {.name = "label",
     .value = "KEY=VALUE",
     .repeats = true,
     .help = "label the recording, for report --label after a merge"},
    {.name = "rotate",
     .value = "SECONDS",
     .help = "write a series of profiles of this length, named FILE.TIME.tare"},
    {.name = "keep-last",
     .value = "SECONDS",
     .help = "keep only the latest stretch of this length, and save it as such a file on kill "
             "-PROF to tare and at the end"},
    {.name = "save-if-slower",
     .value = "[NAME=]SECONDS",
     .repeats = true,
     .help = "with --keep-last: also save after a request or stage of tare.h that took longer"},
    {.name = "max-disk",
     .value = "BYTES",
     .help = "delete the oldest files of the series beyond this size, such as 2G"},
    {.name = "compress", .help = "compress each file of the series with zstd"},
    {.name = "paused",
     .help = "start paused; kill -RTMIN+2 to tare or tare_resume() resumes, and -RTMIN+1 pauses"},
    {0},
};
