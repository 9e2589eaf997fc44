#include "analysis/selection/of_heaps.h"

#include "analysis/heap/caveats.h"

struct error *heap_metric_of(const struct snapshot *snapshot, const struct filter *filter,
                             const char **name)
{
    enum heap_measure measure;
    bool is_count, is_usual = false;
    if (!filter->metric && snapshot->metrics.count == 0)
        TRY(heap_is_recorded(snapshot, &is_usual));
    *name = is_usual ? heap_measure_name(HEAP_PEAK) : filter->metric;
    if (!heap_measure_parse(*name, &measure, &is_count) || snapshot_metric(snapshot, *name))
        *name = NULL;
    return NULL;
}

struct error *heap_check_filter(const struct snapshot *snapshot, const struct filter *filter)
{
    const char *name;
    TRY(heap_metric_of(snapshot, filter, &name));
    if (filter->heaps.count > 0 && !name)
        return error_usage(
            "--heap needs a metric of heaps, such as --metric alloc, peak or leaked");
    return NULL;
}

struct weighing {
    const struct heap_history *history;
    enum heap_measure measure;
    bool is_count;
    uint32_t *thread_by_process; /* NULL by callsite */
    int64_t *weights;
};

static int64_t weight_of(const struct weighing *weighing, const struct heap_tally *tally)
{
    struct heap_figure figure = heap_tally_measure(tally, weighing->measure);
    return weighing->is_count ? figure.count : figure.size;
}

static void weigh_entry(void *context, const struct heap_entry *entry)
{
    struct weighing *weighing = context;
    uint32_t process = weighing->history->heaps.items[entry->heap].process;
    uint32_t key =
        weighing->thread_by_process ? weighing->thread_by_process[process] : entry->callsite;
    weighing->weights[key] += weight_of(weighing, &entry->tally);
}

uint32_t *heap_first_threads(const struct snapshot *snapshot)
{
    uint32_t *threads = mem_alloc(snapshot->processes.count, sizeof *threads);
    for (uint32_t i = (uint32_t)snapshot->threads.count; i-- > 0;)
        threads[snapshot->threads.items[i].process] = i;
    return threads;
}

/* A flame graph has no negative widths, so what went the other way is a metric of its own. Returns
 * how much that is. */
static int64_t add_up(struct selection *selection, size_t count)
{
    int64_t other_way = 0;
    for (int64_t *weight = selection->weights; weight < selection->weights + count; weight++) {
        other_way -= LEAST(*weight, 0);
        *weight = GREATEST(*weight, 0);
        selection->total += *weight;
        selection->samples += *weight > 0;
    }
    return other_way;
}

static void describe(const struct weighing *weighing, const struct selection *selection,
                     int64_t other_way, struct report *report)
{
    const struct heap_history *history = weighing->history;
    const char *unit = selection->metric->unit, *ending = weighing->is_count ? "-count" : "";
    bool is_growth = weighing->measure == HEAP_GROWTH;
    heap_add_caveats(history, weighing->measure, report);
    if (other_way > 0 && (is_growth || weighing->measure == HEAP_SHRINKAGE))
        report_remark(report, REMARK_OMISSION, "Others %s by %s; --metric %s%s shows them.",
                      is_growth ? "shrank" : "grew", format_weight(unit, other_way).text,
                      heap_measure_name(is_growth ? HEAP_SHRINKAGE : HEAP_GROWTH), ending);
    else if (other_way > 0)
        report_remark(report, REMARK_WARNING, "%s more was freed than allocated, and is left out",
                      format_weight(unit, other_way).text);
    if (weighing->measure == HEAP_LEAKED && !heap_all_exited(history))
        report_remark(report, REMARK_OMISSION,
                      "This is what was live at the last dump, and may yet have been freed.");
    if (history->whole.interval > 0 && selection->total > 0)
        report_remark(report, REMARK_OMISSION,
                      "These are estimates from a sample of about every %s; tare report heap gives "
                      "their intervals.",
                      format_bytes(history->whole.interval).text);
}

struct error *heap_select(struct snapshot *snapshot, const struct filter *filter, const char *name,
                          enum selection_key key, struct report *report,
                          struct selection *selection)
{
    AUTO(heap_history_free) struct heap_history history;
    TRY(heap_history_load(snapshot, filter, report, &history));
    bool by_thread = key == SELECT_BY_THREAD;
    size_t count = by_thread ? snapshot->threads.count : callsites_count(&snapshot->callsites);
    AUTO_FREE uint32_t *threads = by_thread ? heap_first_threads(snapshot) : NULL;
    selection->weights = mem_alloc(count, sizeof *selection->weights);
    struct weighing weighing = {&history, .thread_by_process = threads,
                                .weights = selection->weights};
    heap_measure_parse(name, &weighing.measure, &weighing.is_count);
    TRY(heap_history_visit(&history, weigh_entry, &weighing));
    int64_t other_way = add_up(selection, count);

    struct metric *metric = arena_alloc(&snapshot->arena, sizeof *metric);
    *metric = (struct metric){.id = -1,
                              .name = arena_strdup(&snapshot->arena, name),
                              .unit = weighing.is_count ? "blocks" : "bytes",
                              .counted = -1,
                              .weight = weight_of(&weighing, &history.whole)};
    selection->metric = metric;
    selection->is_of_heap = true;
    /* A part of the growth may be more than all of it. */
    selection->is_filtered =
        (history.stage_passes || history.callsite_passes) && metric->weight >= selection->total;
    describe(&weighing, selection, other_way, report);
    return NULL;
}
