#include "analysis/heap/facts.h"

#include "analysis/heap/caveats.h"
#include "analysis/resources.h"
#include "analysis/trend.h"
#include "base/quantity.h"

/* Less than these is no finding: it is what any program's libraries do. */
enum {
    LEAST_LEAK_BYTES = 128 << 10,
    LEAST_LEAK_PERCENT = 10, /* of the peak */
    LEAST_CHURN_BLOCKS = 10000,
    LEAST_CHURN_PERCENT = 25,
};

const char *heap_measure_title(const struct heap_history *history, enum heap_measure measure)
{
    static const char *const titles[HEAP_MEASURES] = {
        [HEAP_PEAK] = "Live at the peak", [HEAP_LEAKED] = "Never freed",
        [HEAP_GROWTH] = "Growth",         [HEAP_SHRINKAGE] = "Shrinkage",
        [HEAP_ALLOC] = "Allocated",       [HEAP_SHORT_LIVED] = "Short-lived",
    };
    return measure == HEAP_LEAKED && !heap_all_exited(history) ? "Live at the end"
                                                               : titles[measure];
}

static bool has_window(const struct heap_history *history)
{
    return history->since > INT64_MIN || history->until < INT64_MAX;
}

static struct heap_figure total_of(const struct heap_survey *survey, enum heap_measure measure)
{
    return heap_tally_measure(&survey->total, measure);
}

/* "PLACE VERB SHARE OBJECT", for the place with most of the measure. */
static void add_finding(const struct heap_survey *survey, enum heap_measure measure,
                        const char *verb, const char *object, struct report *report)
{
    bool by_count = measure == HEAP_SHORT_LIVED;
    AUTO_VECTOR heap_places places = heap_survey_places(survey, measure, by_count);
    if (places.count == 0)
        return;
    int64_t whole = 0;
    VECTOR_EACH (place, &places)
        whole += place->weight;
    const struct heap_place *first = places.items;
    struct heap_origin origin = {.location = first->origin.location};
    const struct code *code = &survey->history.snapshot->callsites.code;
    AUTO_FREE char *name = heap_origin_text(code, &origin);
    bool is_first = true;
    VECTOR_EACH (remark, &report->remarks)
        is_first &= remark->kind != REMARK_FACT;
    struct remark finding = {
        .kind = REMARK_FACT,
        .label = is_first ? "Finding" : "",
        .topic = heap_measure_name(measure),
        .subject = code_function_name(code, code->locations.items[origin.location].function),
    };
    report_finding(report, finding, "%s %s %s%s%s, %s %s", name, verb,
                   first->tally.interval > 0 ? "about " : "",
                   (by_count ? format_count : format_bytes)(first->weight).text,
                   by_count ? " blocks" : "", format_percent(percent_of(first->weight, whole)).text,
                   object);
}

static void add_findings(const struct heap_survey *survey, struct report *report)
{
    int64_t leaked = total_of(survey, HEAP_LEAKED).size;
    int64_t brief = total_of(survey, HEAP_SHORT_LIVED).count;
    if (has_window(&survey->history))
        add_finding(survey, HEAP_GROWTH, "grew by", "of all that grew", report);
    add_finding(survey, HEAP_PEAK, "holds", "of the peak", report);
    if (heap_all_exited(&survey->history) && leaked >= LEAST_LEAK_BYTES &&
        percent_of(leaked, total_of(survey, HEAP_PEAK).size) >= LEAST_LEAK_PERCENT)
        add_finding(survey, HEAP_LEAKED, "leaves", "of what is never freed", report);
    if (brief >= LEAST_CHURN_BLOCKS &&
        percent_of(brief, total_of(survey, HEAP_ALLOC).count) >= LEAST_CHURN_PERCENT)
        add_finding(survey, HEAP_SHORT_LIVED, "churns through", "of the short-lived", report);
}

static char *describe_peak_time(const struct heap_history *history)
{
    if (history->chosen_processes > 1)
        return mem_printf(", over %s processes",
                          format_count((int64_t)history->chosen_processes).text);
    for (size_t i = 0; i < history->snapshot->processes.count; i++) {
        const struct heap_process *process = &history->processes[i];
        if (process->peak_bytes > 0)
            return mem_printf(
                ", at %s",
                format_duration((double)GREATEST(process->peak_time, history->since)).text);
    }
    return mem_strdup("");
}

static void add_total(const struct heap_survey *survey, enum heap_measure measure, const char *more,
                      struct report *report)
{
    struct heap_figure figure = total_of(survey, measure);
    int64_t interval = survey->total.interval;
    struct heap_bounds bounds = heap_figure_bounds(figure, measure, interval);
    AUTO_FREE char *range =
        mem_printf(" (%s to %s)", format_bytes(bounds.low).text, format_bytes(bounds.high).text);
    report_fact(report, heap_measure_title(&survey->history, measure), "%s%s in %s%s block%s%s",
                format_bytes(figure.size).text, interval ? range : "", interval ? "about " : "",
                format_count(figure.count).text, figure.count == 1 ? "" : "s", more);
}

static struct error *add_course(const struct heap_survey *survey, struct report *report)
{
    const struct heap_history *history = &survey->history;
    if (survey->levels.count == 0)
        return NULL;
    int64_t duration;
    TRY(sql_integer(history->snapshot->db, analysis_overview_sql, &duration));
    int64_t last = vector_last(&survey->levels).time;
    int64_t end = heap_all_exited(history) ? last : GREATEST(last, duration);
    struct trend trend = {.start = (double)GREATEST(history->since, 0),
                          .end = (double)LEAST(history->until, end),
                          .has_readings = true};
    trend.born = trend.start;
    trend.died = trend.end;
    VECTOR_EACH (level, &survey->levels)
        trend_add(&trend, (double)level->time, (double)level->bytes);
    trend_finish(&trend);
    if (trend.amount > 0)
        report_fact(report, "Over time", "%s |%s| %s", format_duration(trend.start).text,
                    trend_plot(&trend).text, format_duration(trend.end).text);
    return NULL;
}

static void add_method(const struct heap_history *history, struct report *report)
{
    bool is_exact = true;
    VECTOR_EACH (heap, &history->heaps)
        is_exact &= heap->is_exact || !heap->is_chosen;
    if (history->whole.interval > 0)
        report_fact(report, "Method",
                    "estimated from a sample of about every %s, with 95%% intervals",
                    format_bytes(history->whole.interval).text);
    else if (is_exact)
        report_fact(report, "Method", "every allocation was counted");
}

struct error *heap_add_facts(const struct heap_survey *survey, struct report *report)
{
    if (survey->stacks.count == 0)
        return NULL;
    add_findings(survey, report);
    AUTO_FREE char *when = describe_peak_time(&survey->history);
    if (has_window(&survey->history))
        add_total(survey, HEAP_GROWTH, "", report);
    add_total(survey, HEAP_PEAK, when, report);
    add_total(survey, HEAP_LEAKED, "", report);
    add_total(survey, HEAP_ALLOC, "", report);
    if (total_of(survey, HEAP_SHORT_LIVED).count > 0)
        add_total(survey, HEAP_SHORT_LIVED, ", freed within 1 ms", report);
    TRY(add_course(survey, report));
    add_method(&survey->history, report);
    return NULL;
}

struct error *heap_add_overview(struct snapshot *snapshot, struct report *report)
{
    bool is_recorded;
    TRY(heap_is_recorded(snapshot, &is_recorded));
    if (!is_recorded || snapshot->heap_history)
        return NULL;
    AUTO(heap_history_free) struct heap_history history;
    TRY(heap_history_load(snapshot, &(struct filter){0}, report, &history));
    const struct heap_tally *whole = &history.whole;
    if (whole->allocated.count == 0 && whole->allocated.size == 0) {
        report_fact(report, "Heap", "no allocation was %s",
                    whole->interval > 0 ? "sampled; --heap=all sees them all" : "seen");
        return NULL;
    }
    report_fact(report, "Heap", "%s%s at the peak%s, %s %s, %s allocated in %s block%s",
                whole->interval > 0 ? "about " : "", format_bytes(whole->at_peak.size).text,
                history.chosen_processes > 1 ? "s of all processes" : "",
                format_bytes(heap_tally_measure(whole, HEAP_LEAKED).size).text,
                heap_all_exited(&history) ? "never freed" : "at the end",
                format_bytes(whole->allocated.size).text, format_count(whole->allocated.count).text,
                whole->allocated.count == 1 ? "" : "s");
    return NULL;
}
