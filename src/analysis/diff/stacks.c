/* Any metric that weighs stacks: CPU, waits, heaps, and what imported files have. */
#include "analysis/call_tree.h"
#include "analysis/diff/names.h"
#include "analysis/diff/sampling.h"
#include "analysis/heap/history.h"
#include "analysis/heap/origin.h"
#include "analysis/selection/of_graphs.h"
#include "analysis/selection/of_heaps.h"
#include "analysis/selection/selection.h"
#include "analysis/tally.h"
#include "base/file.h"

#include <math.h>

struct reading {
    const struct diff_job *job;
    enum diff_key by;
    struct selection selection;
    struct sampling sampling;
};

static void reading_free(struct reading *reading)
{
    selection_free(&reading->selection);
    sampling_free(&reading->sampling);
}

static struct amount amount_at(const struct reading *reading, size_t key)
{
    return (struct amount){(double)reading->selection.weights[key],
                           reading->sampling.variances[key], reading->sampling.slacks[key]};
}

static bool is_some(struct amount amount)
{
    return amount.value != 0 || amount.variance != 0;
}

static void add(const struct reading *reading, uint32_t row, enum diff_measure measure,
                struct amount amount)
{
    comparison_add(reading->job->comparison, row, measure, reading->job->side, amount);
}

static void add_tasks(const struct reading *reading)
{
    const struct snapshot *snapshot = reading->job->snapshot;
    for (size_t i = 0; i < snapshot->threads.count; i++) {
        const struct snapshot_thread *thread = &snapshot->threads.items[i];
        const char *name = reading->by == DIFF_BY_THREAD
                               ? thread->name
                               : snapshot->processes.items[thread->process].name;
        uint32_t row = comparison_row(reading->job->comparison, COMPARISON_WHOLE,
                                      *name ? name : "[unknown]", NULL);
        add(reading, row, DIFF_SELF, amount_at(reading, i));
        add(reading, row, DIFF_TOTAL, amount_at(reading, i));
    }
}

static char *name_of(const struct code *code, const struct location *location, enum diff_key by)
{
    const char *file = path_basename(code_text(code, location->file));
    if (by == DIFF_BY_FILE)
        return mem_strdup(*file ? file : "[unknown]");
    if (by == DIFF_BY_LIBRARY)
        return lasting_library_name(code_library_name(code, location->function));
    AUTO_FREE char *name = lasting_function_name(code, location->function);
    if (by == DIFF_BY_LINE && location->line)
        return mem_printf("%s (%s:%u)", name, file, location->line);
    return TAKE(name);
}

/* The groups are the comparison's rows. */
static struct grouping group_code(const struct reading *reading, const struct code *code)
{
    struct comparison *comparison = reading->job->comparison;
    bool shows_library = reading->by != DIFF_BY_FILE && reading->by != DIFF_BY_LIBRARY;
    struct grouping grouping = grouping_by_location(code);
    for (size_t i = 0; i < code->locations.count; i++) {
        const struct location *location = &code->locations.items[i];
        AUTO_FREE char *name = name_of(code, location, reading->by);
        const char *library = shows_library ? code_library_name(code, location->function) : NULL;
        grouping.groups[i] = comparison_row(comparison, COMPARISON_WHOLE, name, library);
    }
    grouping.count = comparison->rows.count;
    return grouping;
}

static uint32_t leaf_location(const struct callsites *callsites, uint32_t callsite)
{
    struct code_frame frame = callsites->code.frames.items[callsites->frames.items[callsite]];
    return callsites->code.inlines.items[frame.first + frame.count - 1];
}

/* The kernel's functions, and the frames that say what kind of wait it is. */
static bool is_below_program(const struct callsites *callsites, uint32_t callsite)
{
    const struct code *code = &callsites->code;
    uint32_t function = code->locations.items[leaf_location(callsites, callsite)].function;
    const char *library = code_library_name(code, function);
    return strcmp(library, "[kernel]") == 0 || strcmp(library, "[vdso]") == 0 ||
           strcmp(library, "[wait]") == 0;
}

static uint32_t site_location(const struct callsites *callsites, const uint8_t *roles,
                              uint32_t callsite)
{
    uint32_t at = callsite;
    while (at != ID_NONE && is_below_program(callsites, at))
        at = callsites->parents.items[at];
    if (at == ID_NONE)
        return leaf_location(callsites, callsite);
    return heap_origin_of(callsites, roles, at).location;
}

/* The totals of real numbers by callsite, which are tallied in fixed point, in a new array. */
static double *total_reals(const struct callsites *callsites, const double *values,
                           const struct grouping *grouping)
{
    size_t count = callsites_count(callsites);
    double sum = 0, *totals = mem_alloc(grouping->count, sizeof *totals);
    for (size_t i = 0; i < count; i++)
        sum += fabs(values[i]);
    if (sum == 0)
        return totals;
    double step = sum * 0x1p-61;
    AUTO_FREE int64_t *steps = mem_alloc(count, sizeof *steps);
    for (size_t i = 0; i < count; i++)
        steps[i] = llround(values[i] / step);
    AUTO_FREE struct tally *tallies = tally_groups(callsites, steps, grouping);
    for (size_t i = 0; i < grouping->count; i++)
        totals[i] = (double)tallies[i].total * step;
    return totals;
}

static void add_code(const struct reading *reading)
{
    const struct callsites *callsites = &reading->job->snapshot->callsites;
    AUTO(grouping_free) struct grouping rows = group_code(reading, &callsites->code);
    AUTO_FREE uint8_t *roles =
        reading->by == DIFF_BY_SITE ? heap_origin_roles(&callsites->code) : NULL;
    for (uint32_t i = 0; i < callsites_count(callsites); i++) {
        if (!is_some(amount_at(reading, i)))
            continue;
        uint32_t location =
            roles ? site_location(callsites, roles, i) : leaf_location(callsites, i);
        add(reading, rows.groups[location], DIFF_SELF, amount_at(reading, i));
    }
    AUTO_FREE struct tally *tallies = tally_groups(callsites, reading->selection.weights, &rows);
    AUTO_FREE double *variances = total_reals(callsites, reading->sampling.variances, &rows);
    AUTO_FREE double *slacks = total_reals(callsites, reading->sampling.slacks, &rows);
    for (uint32_t row = 0; row < rows.count; row++)
        add(reading, row, DIFF_TOTAL,
            (struct amount){(double)tallies[row].total, variances[row], slacks[row]});
}

static struct error *add_tree(const struct reading *reading)
{
    const struct callsites *callsites = &reading->job->snapshot->callsites;
    struct comparison *comparison = reading->job->comparison;
    AUTO(call_tree_free) struct call_tree tree = {0};
    TRY(call_tree_build(callsites, reading->selection.weights, NULL, &tree));
    AUTO_FREE uint32_t *rows = mem_alloc(call_tree_count(&tree), sizeof *rows);
    for (size_t node = 0; node < call_tree_count(&tree); node++) {
        uint32_t parent = tree.parents.items[node], function = tree.functions.items[node];
        AUTO_FREE char *name = lasting_function_name(&callsites->code, function);
        rows[node] = comparison_row(comparison, parent == ID_NONE ? COMPARISON_WHOLE : rows[parent],
                                    name, code_library_name(&callsites->code, function));
    }
    for (size_t i = 0; i < callsites_count(callsites); i++) {
        if (tree.leaves[i] == ID_NONE)
            continue;
        add(reading, rows[tree.leaves[i]], DIFF_SELF, amount_at(reading, i));
        add(reading, rows[tree.leaves[i]], DIFF_TOTAL, amount_at(reading, i));
    }
    for (size_t i = comparison->rows.count; i-- > 1;) {
        const struct comparison_row *row = &comparison->rows.items[i];
        if (row->parent != COMPARISON_WHOLE)
            add(reading, row->parent, DIFF_TOTAL,
                row->measures[DIFF_TOTAL].sides[reading->job->side]);
    }
    return NULL;
}

/* Times become nanoseconds, so that the rate of sampling does not matter. */
static void convert_unit(const struct diff_job *job, const struct metric *metric)
{
    struct gauge *gauge = &job->comparison->gauges[job->side];
    bool is_fraction = strcmp(metric->unit, UNIT_MILLIONTHS) == 0;
    gauge->metric = metric->name;
    gauge->unit = metric->unit;
    if (metric_nanoseconds(metric) > 0) {
        gauge->unit = "ns";
        comparison_scale(job->comparison, job->side, metric_nanoseconds(metric));
    } else if (is_fraction) {
        comparison_scale(job->comparison, job->side, 1.0 / MILLIONTHS_IN_ONE);
    }
    /* Folded stacks have one of three units, by whether they have fractions or signs. */
    if (is_fraction || (strcmp(gauge->unit, "count") == 0 && metric_is_of_cpu(metric->name)))
        gauge->unit = "samples";
}

static struct error *read_selection(const struct diff_job *job)
{
    AUTO(reading_free) struct reading reading = {.job = job, .by = job->by};
    bool of_tasks = job->by == DIFF_BY_THREAD || job->by == DIFF_BY_PROCESS;
    enum selection_key key = of_tasks ? SELECT_BY_THREAD : SELECT_BY_CALLSITE;
    TRY(heap_check_filter(job->snapshot, job->filter));
    TRY(selection_make(job->snapshot, job->filter, key, job->report, &reading.selection));
    if (reading.selection.is_of_heap && job->by == DIFF_BY_THREAD)
        return error_usage("a heap is its whole process's, so --by thread does not apply");
    TRY(sampling_work_out(job, &reading.selection, key, &reading.sampling));
    if (job->by == DIFF_BY_USUAL) {
        /* BEFORE decides, so that both sides are grouped alike. */
        bool of_sites = job->side == DIFF_BEFORE
                            ? reading.sampling.is_of_sites
                            : job->comparison->by == diff_key_names[DIFF_BY_SITE];
        reading.by = of_sites ? DIFF_BY_SITE : DIFF_BY_FUNCTION;
    }
    job->comparison->by = job->by == DIFF_BY_TREE ? "stack" : diff_key_names[reading.by];

    for (size_t i = 0; i < reading.sampling.count; i++) {
        add(&reading, COMPARISON_WHOLE, DIFF_SELF, amount_at(&reading, i));
        add(&reading, COMPARISON_WHOLE, DIFF_TOTAL, amount_at(&reading, i));
    }
    if (job->by == DIFF_BY_TREE)
        TRY(add_tree(&reading));
    else if (of_tasks)
        add_tasks(&reading);
    else
        add_code(&reading);
    convert_unit(job, reading.selection.metric);
    return NULL;
}

/* A pprof file may prefer its count of samples, but its time does not depend on the rate. */
static struct error *read_stacks(const struct diff_job *given)
{
    const char *usual = given->snapshot->default_metric;
    struct filter filter = *given->filter;
    if (!filter.metric && usual && strcmp(usual, "samples") == 0 &&
        snapshot_metric(given->snapshot, "cpu"))
        filter.metric = "cpu";
    struct diff_job job = *given;
    job.filter = &filter;
    return read_selection(&job);
}

static struct error *offer(const struct snapshot *snapshot, string_list *metrics)
{
    static const char *const of_heaps[] = {"alloc", "peak", "leaked"};
    bool has_heap;
    const char *graph_metric;
    TRY(heap_is_recorded(snapshot, &has_heap));
    TRY(graph_metric_of(snapshot, &(struct filter){0}, &graph_metric));
    if (snapshot->metrics.count > 0 || graph_metric)
        vector_push(metrics, DIFF_USUAL_METRIC);
    if (snapshot->metrics.count > 1 && snapshot_metric(snapshot, "off-cpu"))
        vector_push(metrics, "off-cpu");
    /* An imported snapshot of a heap has its figures as its usual metric. */
    for (size_t i = 0; !snapshot->heap_history && i < COUNT_OF(of_heaps); i++) {
        const struct metric *summed = snapshot_metric(snapshot, of_heaps[i]);
        if (has_heap || (summed && summed != snapshot_usual_metric(snapshot)))
            vector_push(metrics, of_heaps[i]);
    }
    return NULL;
}

const struct diff_subject stacks_subject = {
    .ranked_by = DIFF_SELF,
    .offer = offer,
    .read = read_stacks,
};
