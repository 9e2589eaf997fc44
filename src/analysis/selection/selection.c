#include "analysis/selection/selection.h"

#include "analysis/heap/history.h"
#include "analysis/labels.h"
#include "analysis/resources.h"
#include "analysis/selection/of_graphs.h"
#include "analysis/selection/of_heaps.h"
#include "analysis/selection/of_wall.h"
#include "analysis/stage_tree.h"
#include "analysis/timed_samples.h"
#include "analysis/warnings.h"
#include "derive/resources.h"

enum weight_column {
    WEIGHT,
    SAMPLES,
    CALLSITE,
    THREAD,
    TIME,
    STAGE,
    LABELS,
};

struct scan {
    const struct snapshot *snapshot;
    const struct filter *filter;
    enum selection_key key;
    bool *thread_passes, *callsite_passes, *stage_passes;
    size_t stage_count;
    struct label_choice labels;
    sample_visitor *visit;
    void *context;
    bool needs_callsite, needs_thread, only_adds;
    int64_t start_ts;
    int64_t magnitude; /* of all the weights and counts so far */
};

static void scan_free(struct scan *scan)
{
    free(scan->thread_passes);
    free(scan->callsite_passes);
    free(scan->stage_passes);
    map_free(&scan->labels.keys_by_set);
}

static struct error *choose_metric(const struct snapshot *snapshot, const char *name,
                                   const struct metric **metric)
{
    static const struct metric absent = {.id = -1, .name = "cpu", .unit = "samples"};
    *metric = name ? snapshot_metric(snapshot, name) : snapshot_usual_metric(snapshot);
    /* What pprof files call CPU samples that stand for no time. */
    if (!*metric && name && strcmp(name, absent.name) == 0)
        *metric = snapshot_metric(snapshot, "samples");
    if (*metric)
        return NULL;
    if (!name || (snapshot->metrics.count == 0 && strcmp(name, absent.name) == 0)) {
        *metric = &absent;
        return NULL;
    }
    enum { MOST_LISTED = 20 };
    AUTO_FREE char *list = mem_strdup(snapshot->metrics.count ? "" : "none");
    for (size_t i = 0; i < snapshot->metrics.count && i < MOST_LISTED; i++) {
        AUTO_FREE char *start = list;
        list = mem_printf("%s%s%s", start, i ? ", " : "", snapshot->metrics.items[i].name);
    }
    bool has_heap;
    TRY(heap_is_recorded(snapshot, &has_heap));
    return error_new(
        "the profile has no metric '%s'; it has %s%s", name, list,
        has_heap ? ", and for its heaps alloc, peak, leaked, short-lived, growth and shrinkage"
                 : "");
}

static bool is_in_range(const struct scan *scan, sqlite3_stmt *row, uint32_t thread)
{
    if (!scan->filter->has_range)
        return true;
    if (sqlite3_column_type(row, TIME) == SQLITE_NULL)
        return false;
    __extension__ __int128 since_start = sqlite3_column_int64(row, TIME);
    since_start += scan->snapshot->threads.items[thread].clock_offset;
    since_start -= scan->start_ts;
    return since_start >= scan->filter->since_ns && since_start < scan->filter->until_ns;
}

static struct error *add_weight(struct scan *scan, uint32_t thread, uint32_t callsite,
                                int64_t weight, int64_t samples, struct selection *selection)
{
    sqlite3 *db = scan->snapshot->db;
    const char *name = selection->metric->name;
    if (samples < 0 || (weight < 0 && scan->only_adds))
        return error_damaged(db, "the metric '%s' has a negative count", name);
    if (weight == INT64_MIN ||
        __builtin_add_overflow(scan->magnitude, llabs(weight), &scan->magnitude) ||
        __builtin_add_overflow(selection->samples, samples, &selection->samples))
        return error_damaged(db, "the weights of the metric '%s' overflow 64 bits", name);
    selection->weights[scan->key == SELECT_BY_THREAD ? thread : callsite] += weight;
    selection->total += weight;
    return NULL;
}

static struct error *add_row(struct scan *scan, sqlite3_stmt *row, struct selection *selection)
{
    const struct snapshot *snapshot = scan->snapshot;
    uint32_t callsite = 0, thread = 0;
    if (scan->needs_thread)
        TRY(column_id(row, THREAD, "thread", snapshot->threads.count, &thread));
    if (scan->needs_callsite) {
        uint32_t no_stack = (uint32_t)callsites_count(&snapshot->callsites) - 1;
        TRY(column_optional_id(row, CALLSITE, "callsite", no_stack, &callsite));
        callsite = callsite == ID_NONE ? no_stack : callsite;
    }
    uint32_t label_set;
    TRY(column_optional_id(row, LABELS, "set of labels", ID_NONE, &label_set));
    if (scan->filter->labels.count > 0 &&
        !labels_pass(&scan->labels, label_set, snapshot->threads.items[thread].source_labels))
        return NULL;
    bool is_in_stage;
    TRY(column_stage_passes(row, STAGE, scan->stage_passes, scan->stage_count, &is_in_stage));
    if (!is_in_stage || (scan->thread_passes && !scan->thread_passes[thread]) ||
        (scan->callsite_passes && !scan->callsite_passes[callsite]) ||
        !is_in_range(scan, row, thread))
        return NULL;

    int64_t weight = sqlite3_column_int64(row, WEIGHT);
    TRY(add_weight(scan, thread, callsite, weight, sqlite3_column_int64(row, SAMPLES), selection));
    if (scan->visit) {
        struct selected_sample sample = {weight, callsite, thread, .label_set = label_set};
        TRY(column_optional_id(row, STAGE, "stage", ID_NONE, &sample.stage));
        scan->visit(scan->context, &sample);
    }
    return NULL;
}

struct timed_scan {
    struct scan *scan;
    struct selection *selection;
};

static struct error *add_timed(void *context, uint32_t thread, const zoom_items *samples)
{
    const struct timed_scan *timed = context;
    struct scan *scan = timed->scan;
    VECTOR_EACH (sample, samples) {
        uint32_t callsite = 0;
        if (scan->needs_callsite)
            TRY(timed_sample_callsite(scan->snapshot, sample, &callsite));
        if (sample->start >= scan->filter->since_ns &&
            (!scan->callsite_passes || scan->callsite_passes[callsite]))
            TRY(add_weight(scan, thread, callsite, sample->sum, 1, timed->selection));
    }
    return NULL;
}

/* `sample` is by far the largest table, so it is read only when neither total can answer. */
static const char *cheapest_query(const struct scan *scan)
{
    if (scan->filter->has_range || scan->stage_passes || scan->filter->labels.count > 0 ||
        (scan->needs_thread && scan->needs_callsite))
        return analysis_weights_of_samples_sql;
    return scan->needs_thread ? analysis_weights_of_threads_sql : analysis_weights_of_stacks_sql;
}

static struct error *find_start(struct scan *scan, const struct metric *metric)
{
    sqlite3 *db = scan->snapshot->db;
    int64_t has_times;
    TRY(sql_integer(db, "SELECT EXISTS (SELECT * FROM sample WHERE ts NOT NULL)", &has_times));
    if (!has_times && metric->samples > 0)
        return error_new("the profile's samples have no times, so --since and --until cannot "
                         "choose among them");
    return sql_integer(db, derive_start_time_sql, &scan->start_ts);
}

static struct error *select_stored(struct snapshot *snapshot, struct scan *scan,
                                   struct report *report, struct selection *selection)
{
    const struct filter *filter = scan->filter;
    enum selection_key key = scan->key;
    TRY(choose_metric(snapshot, filter->metric, &selection->metric));
    TRY(filter_threads(snapshot, filter, &scan->thread_passes));
    TRY(filter_callsites(snapshot, filter, report, &scan->callsite_passes));
    TRY(filter_stages(snapshot, filter, &scan->stage_passes, &scan->stage_count));
    TRY(filter_labels(snapshot, filter, report, &scan->labels));
    if (scan->stage_passes && snapshot->stats[STAT_DEDUCED_SAMPLES] > 0 &&
        strcmp(selection->metric->name, "cpu") == 0)
        report_remark(report, REMARK_OMISSION,
                      "System time that has no stack, shown as [kernel], has no stage either.");
    selection->is_filtered = scan->stage_passes || scan->thread_passes || scan->callsite_passes ||
                             filter->has_range || filter->labels.count > 0;

    const char *unit = selection->metric->unit;
    scan->only_adds = strcmp(unit, "samples") == 0 || strcmp(unit, "events") == 0;
    scan->needs_callsite = key == SELECT_BY_CALLSITE || scan->callsite_passes;
    scan->needs_thread = key == SELECT_BY_THREAD || scan->thread_passes || filter->has_range ||
                         scan->visit || filter->labels.count > 0;
    if (scan->needs_callsite)
        TRY(snapshot_need_callsites(snapshot));
    if (scan->needs_thread)
        TRY(snapshot_need_threads(snapshot));
    if (filter->has_range)
        TRY(find_start(scan, selection->metric));
    size_t count =
        key == SELECT_BY_THREAD ? snapshot->threads.count : callsites_count(&snapshot->callsites);
    selection->weights = mem_alloc(count, sizeof *selection->weights);

    AUTO(zoom_close) struct zoom zoom = {0};
    if (filter->has_range && !scan->stage_passes && filter->labels.count == 0 && !scan->visit)
        TRY(zoom_open_stored(snapshot->db, &zoom));
    if (zoom.store) {
        struct timed_samples wanted = {selection->metric->id, filter->since_ns, filter->until_ns,
                                       scan->thread_passes};
        return timed_samples_visit(snapshot, &zoom, &wanted, add_timed,
                                   &(struct timed_scan){scan, selection});
    }
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(snapshot->db, cheapest_query(scan), &row));
    sqlite3_bind_int64(row, 1, selection->metric->id);
    while (sql_next_row(row, &error))
        TRY(add_row(scan, row, selection));
    return error;
}

/* The metrics that are worked out from other tables. For any other it leaves `weights` NULL. */
static struct error *select_derived(struct snapshot *snapshot, const struct filter *filter,
                                    enum selection_key key, struct report *report,
                                    struct selection *selection)
{
    const char *graph_metric, *heap_metric;
    snapshot_restore_callsites(snapshot);
    TRY(graph_metric_of(snapshot, filter, &graph_metric));
    TRY(heap_metric_of(snapshot, filter, &heap_metric));
    selection->weights = NULL;
    if (!graph_metric && !heap_metric && !wall_selects(snapshot, filter))
        return NULL;
    if (filter->labels.count > 0)
        return error_usage("--label does not apply to this metric");
    if (graph_metric)
        return graph_select(snapshot, filter, graph_metric, key, report, selection);
    if (heap_metric)
        return heap_select(snapshot, filter, heap_metric, key, report, selection);
    return wall_select(snapshot, filter, key, report, selection);
}

struct error *selection_make(struct snapshot *snapshot, const struct filter *filter,
                             enum selection_key key, struct report *report,
                             struct selection *selection)
{
    AUTO(scan_free) struct scan scan = {.snapshot = snapshot, .filter = filter, .key = key};
    TRY(select_derived(snapshot, filter, key, report, selection));
    return selection->weights ? NULL : select_stored(snapshot, &scan, report, selection);
}

struct error *selection_visit(struct snapshot *snapshot, const struct filter *filter,
                              sample_visitor *visit, void *context)
{
    AUTO(report_free) struct report unheard = {0};
    AUTO(selection_free) struct selection selection = {0};
    AUTO(scan_free)
    struct scan scan = {snapshot, filter, SELECT_BY_CALLSITE, .visit = visit, .context = context};
    TRY(select_derived(snapshot, filter, scan.key, &unheard, &selection));
    if (!selection.weights)
        return select_stored(snapshot, &scan, &unheard, &selection);
    for (uint32_t i = 0; i < callsites_count(&snapshot->callsites); i++) {
        if (selection.weights[i])
            visit(context, &(struct selected_sample){selection.weights[i], i, 0, ID_NONE, ID_NONE});
    }
    return NULL;
}

void selection_free(struct selection *selection)
{
    free(selection->weights);
}

void selection_describe(const struct selection *selection, struct report *report)
{
    const struct metric *metric = selection->metric;
    report->table.unit = metric->unit;
    if (selection->samples > 0 && selection->is_filtered)
        report_fact(report, "Selected", "%s of %s %s (%s); shares are of this selection",
                    format_weight(metric->unit, selection->total).text,
                    format_weight(metric->unit, metric->weight).text, metric_noun(metric),
                    format_percent(percent_of(selection->total, metric->weight)).text);
    if (selection->samples > 0)
        return;
    if (selection->is_of_heap)
        report_remark(report, REMARK_OMISSION, "No chosen block counts for '%s'.", metric->name);
    else if (selection->is_filtered && metric->samples > 0)
        report_remark(report, REMARK_OMISSION, "None of the %s samples passes the filters.",
                      format_count(metric->samples).text);
    else if (metric->period_ns > 0)
        report_remark(report, REMARK_OMISSION,
                      "There are no samples. One is taken for each %s on a CPU: unless a warning "
                      "gives another cause, the program ended sooner or spent its time waiting.",
                      format_duration((double)metric->period_ns).text);
    else
        report_remark(report, REMARK_OMISSION, "There are no samples of '%s'.", metric->name);
}

struct error *selection_warn(const struct snapshot *snapshot, const struct filter *filter,
                             struct report *report)
{
    const char *of_heap, *of_graph;
    TRY(heap_metric_of(snapshot, filter, &of_heap));
    TRY(graph_metric_of(snapshot, filter, &of_graph));
    return of_heap || of_graph ? warnings_add_general(snapshot, report)
                               : warnings_add(snapshot, report);
}
