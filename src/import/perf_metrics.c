#include "import/perf_metrics.h"

#include "base/interner.h"
#include "base/text.h"

bool perf_event_is_clock(const char *event)
{
    size_t size = strcspn(event, ":/");
    return (size == strlen("cpu-clock") && strncmp(event, "cpu-clock", size) == 0) ||
           (size == strlen("task-clock") && strncmp(event, "task-clock", size) == 0);
}

/* A clock whose interrupt comes late gives one sample for several periods. */
void perf_metric_see(struct perf_metric *metric, int64_t period)
{
    enum { LEAST_CLOCK_PERIOD = 10000 }; /* the kernel's, in nanoseconds */
    int64_t least = LEAST(metric->steady_period, period);
    int64_t greatest = GREATEST(metric->steady_period, period);
    if (!metric->has_periods)
        metric->steady_period = period;
    else if (least != greatest)
        metric->steady_period = least >= LEAST_CLOCK_PERIOD && greatest % least == 0 ? least : 0;
    metric->has_periods = true;
}

/* Of "cycles" in "cycles:ppp" or in "cycles/period=9/u". In "cpu/event=0x3c/" the terms are all
 * that tells the event. */
static size_t bare_size(const char *event)
{
    static const char *const settings[] = {"/period=", "/freq=", "/call-graph="};
    const char *slash = strchr(event, '/'), *colon = strrchr(event, ':');
    for (size_t i = 0; slash && slash > event && i < COUNT_OF(settings); i++) {
        if (starts_with(slash, settings[i]) && !strstr(slash, "event="))
            return (size_t)(slash - event);
    }
    bool has_modifiers = colon && colon > event && !colon[1 + strspn(colon + 1, "ukhpPGHSDIWe")];
    return has_modifiers ? (size_t)(colon - event) : strlen(event);
}

struct name_uses {
    struct interner names;
    struct map counts;
};

static void name_uses_free(struct name_uses *uses)
{
    interner_free(&uses->names);
    map_free(&uses->counts);
}

static int64_t *uses_of(struct name_uses *uses, const char *name, size_t size)
{
    return &map_insert(&uses->counts, intern_bytes(&uses->names, name, size, NULL), NULL)->number;
}

static char *free_name(struct name_uses *bare, struct name_uses *taken, const char *event)
{
    size_t size = bare_size(event);
    if (*uses_of(bare, event, size) > 1)
        size = strlen(event);
    int64_t number = ++*uses_of(taken, event, size);
    return number == 1 ? mem_printf("%.*s", (int)size, event)
                       : mem_printf("%.*s#%lld", (int)size, event, (long long)number);
}

void perf_metrics_add(struct import_job *job, struct perf_metric *const *metrics, size_t count)
{
    AUTO(name_uses_free) struct name_uses bare = {0}, taken = {0};
    struct perf_metric *cpu = NULL;
    for (size_t i = 0; i < count; i++) {
        struct perf_metric *metric = metrics[i];
        if (!metric->event)
            continue;
        ++*uses_of(&bare, metric->event, bare_size(metric->event));
        if (!cpu && metric->is_clock && (metric->steady_period > 0 || !metric->has_periods))
            cpu = metric;
    }
    ++*uses_of(&taken, "cpu", strlen("cpu"));
    for (size_t i = 0; i < count; i++) {
        struct perf_metric *metric = metrics[i];
        if (!metric->event)
            continue;
        AUTO_FREE char *name =
            metric == cpu ? mem_strdup("cpu") : free_name(&bare, &taken, metric->event);
        metric->counts_samples = metric == cpu || !metric->has_periods;
        const char *unit = metric->counts_samples ? "samples" : metric->is_clock ? "ns" : "events";
        int64_t period_ns = metric == cpu && cpu->has_periods ? cpu->steady_period : NO_NUMBER;
        struct metric_row row = {NO_ID, name, unit, period_ns, NO_NUMBER};
        catalog_put_metric(job->catalog, &row);
        metric->id = row.id;
        AUTO_FREE char *fact = mem_printf("event %s", name);
        catalog_text(job->catalog, fact, metric->event);
    }
}

struct error *perf_metric_add_sample(struct import_job *job, struct perf_metric *metric,
                                     int64_t period, struct sample_row *row)
{
    row->metric_id = metric->id;
    row->weight = period;
    if (metric->counts_samples)
        row->weight =
            metric->has_periods ? GREATEST(period / metric->steady_period, (int64_t)1) : 1;
    if (period < 0 || __builtin_add_overflow(metric->total, row->weight, &metric->total))
        return error_new("%s: the periods of %s add up to more than 64 bits hold", job->input->name,
                         metric->event);
    import_cover(job, row->ts);
    catalog_add_sample(job->catalog, row);
    return import_make_room(job);
}
