/* Ranks functions, lines, files, libraries, threads or processes by their weight. */
#include "analysis/views/top.h"

#include "analysis/ratios.h"
#include "analysis/tally.h"
#include "analysis/views/registry.h"
#include "base/file.h"

#include <math.h>

enum {
    USUAL_LIMIT = 30,
    /* A ratio of fewer samples than this in its divisor is noise. */
    RATIO_LEAST_SAMPLES = 10,
};

struct entry {
    uint32_t group;
    int64_t self, total;
    const char *name;
};

struct ratio_weights {
    const struct ratio *ratio;
    int64_t *dividends, *divisors; /* by group */
    double least_divisor;
};

struct ranking {
    struct snapshot *snapshot;
    const struct request *request;
    struct grouping grouping;    /* of code; for threads and processes only its count is set */
    uint32_t *hottest_locations; /* by function */
    VECTOR(struct entry) entries;
    VECTOR(struct ratio_weights) ratios;
};

static void ranking_free(struct ranking *ranking)
{
    grouping_free(&ranking->grouping);
    free(ranking->hottest_locations);
    vector_free(&ranking->entries);
    VECTOR_EACH (weights, &ranking->ratios) {
        free(weights->dividends);
        free(weights->divisors);
    }
    vector_free(&ranking->ratios);
}

static enum selection_key key_of(const struct request *request)
{
    bool by_task = request->by == TOP_BY_THREAD || request->by == TOP_BY_PROCESS;
    return by_task ? SELECT_BY_THREAD : SELECT_BY_CALLSITE;
}

static struct grouping grouping_for(const struct snapshot *snapshot, enum top_key by)
{
    const struct code *code = &snapshot->callsites.code;
    switch (by) {
    case TOP_BY_FUNCTION:
        return grouping_by_function(code);
    case TOP_BY_LINE:
        return grouping_by_location(code);
    case TOP_BY_FILE:
        return grouping_by_file(code);
    case TOP_BY_LIBRARY:
        return grouping_by_library(code);
    case TOP_BY_THREAD:
        return (struct grouping){.count = snapshot->threads.count};
    default:
        return (struct grouping){.count = snapshot->processes.count};
    }
}

static const char *name_of(const struct ranking *ranking, uint32_t group)
{
    const struct snapshot *snapshot = ranking->snapshot;
    const struct code *code = &snapshot->callsites.code;
    switch (ranking->request->by) {
    case TOP_BY_FUNCTION:
        return code_function_name(code, group);
    case TOP_BY_LINE:
        return code_function_name(code, code->locations.items[group].function);
    case TOP_BY_FILE:
        return group ? code_text(code, group) : "[unknown]";
    case TOP_BY_LIBRARY:
        return group ? path_basename(code_text(code, group)) : "[unknown]";
    case TOP_BY_THREAD:
        return group ? snapshot->threads.items[group].name : "[unknown]";
    default:
        return group ? snapshot->processes.items[group].name : "[unknown]";
    }
}

static int64_t *self_weights(const struct ranking *ranking, const struct selection *selection)
{
    const struct snapshot *snapshot = ranking->snapshot;
    if (key_of(ranking->request) == SELECT_BY_CALLSITE)
        return tally_self(&snapshot->callsites, selection->weights, &ranking->grouping);
    int64_t *self = mem_alloc(ranking->grouping.count, sizeof *self);
    bool by_process = ranking->request->by == TOP_BY_PROCESS;
    for (size_t i = 0; i < snapshot->threads.count; i++)
        self[by_process ? snapshot->threads.items[i].process : i] += selection->weights[i];
    return self;
}

static void add_entries(struct ranking *ranking, const struct selection *selection, bool self_only)
{
    if (key_of(ranking->request) == SELECT_BY_THREAD) {
        AUTO_FREE int64_t *self = self_weights(ranking, selection);
        for (uint32_t i = 0; i < ranking->grouping.count; i++) {
            if (self[i])
                vector_push(&ranking->entries, {i, self[i], self[i], name_of(ranking, i)});
        }
        return;
    }
    AUTO_FREE struct tally *tallies =
        tally_groups(&ranking->snapshot->callsites, selection->weights, &ranking->grouping);
    for (uint32_t i = 0; i < ranking->grouping.count; i++) {
        if (self_only ? tallies[i].self != 0 : tallies[i].is_reached)
            vector_push(&ranking->entries,
                        {i, tallies[i].self, tallies[i].total, name_of(ranking, i)});
    }
}

/* Settles ties by content, since ids depend on the order of the input. What is unknown is last. */
static bool comes_first(const struct code *code, uint32_t one, uint32_t other)
{
    const struct location *a = &code->locations.items[one], *b = &code->locations.items[other];
    if (a->file == b->file)
        return a->line && (!b->line || a->line < b->line);
    if (!a->file || !b->file)
        return a->file != 0;
    return strcmp(code_text(code, a->file), code_text(code, b->file)) < 0;
}

/* A function is shown with the line that has most of its self weight, or else of its total. Totals
 * cost a walk over every stack, so they are worked out only if a row needs them. */
static void find_hottest_locations(struct ranking *ranking, const struct selection *selection)
{
    const struct callsites *callsites = &ranking->snapshot->callsites;
    const struct code *code = &callsites->code;
    AUTO(grouping_free) struct grouping lines = grouping_by_location(code);
    AUTO_FREE int64_t *self = tally_self(callsites, selection->weights, &lines);
    AUTO_FREE struct tally *tallies = NULL;
    VECTOR_EACH (entry, &ranking->entries) {
        if (entry->self == 0 && !tallies)
            tallies = tally_groups(callsites, selection->weights, &lines);
    }
    uint32_t *hottest = mem_alloc(code->functions.count, sizeof *hottest);
    memset(hottest, 0xff, code->functions.count * sizeof *hottest);
    for (uint32_t i = 0; i < code->locations.count; i++) {
        uint32_t *best = &hottest[code->locations.items[i].function];
        int64_t lead = *best == ID_NONE ? 1 : llabs(self[i]) - llabs(self[*best]);
        if (lead == 0 && self[i] == 0 && tallies)
            lead = compare_int64(&tallies[i].total, &tallies[*best].total);
        if (lead > 0 || (lead == 0 && comes_first(code, i, *best)))
            *best = i;
    }
    ranking->hottest_locations = hottest;
}

static struct error *weigh_metric(const struct ranking *ranking, const char *metric,
                                  struct report *report, int64_t **weights, double *per_sample)
{
    struct filter filter = ranking->request->filter;
    filter.metric = metric;
    AUTO(selection_free) struct selection selection = {0};
    TRY(selection_make(ranking->snapshot, &filter, key_of(ranking->request), report, &selection));
    *weights = self_weights(ranking, &selection);
    *per_sample = selection.samples ? (double)selection.total / (double)selection.samples : 0;
    return NULL;
}

static struct error *weigh_ratios(struct ranking *ranking, struct report *report)
{
    for (const struct ratio *ratio = ratios; ratio < ratios + RATIO_COUNT; ratio++) {
        if (!ratio_applies(ratio, ranking->snapshot))
            continue;
        vector_push(&ranking->ratios, {.ratio = ratio});
        struct ratio_weights *weights = &vector_last(&ranking->ratios);
        double per_sample = 0;
        TRY(weigh_metric(ranking, ratio->dividend, report, &weights->dividends, &per_sample));
        TRY(weigh_metric(ranking, ratio->divisor, report, &weights->divisors, &per_sample));
        weights->least_divisor = fmax(1, RATIO_LEAST_SAMPLES * per_sample);
    }
    return NULL;
}

static int compare_entries(const void *left, const void *right, void *context)
{
    const struct entry *a = left, *b = right;
    enum top_order sort = *(enum top_order *)context;
    int order = sort == TOP_SORT_NAME    ? strcmp(a->name, b->name)
                : sort == TOP_SORT_TOTAL ? COMPARE(b->total, a->total)
                                         : 0;
    order = order ? order : COMPARE(b->self, a->self);
    order = order ? order : COMPARE(b->total, a->total);
    order = order ? order : strcmp(a->name, b->name);
    return order ? order : COMPARE(a->group, b->group);
}

static void add_columns(const struct ranking *ranking, const struct metric *metric,
                        struct table *table)
{
    static const struct column of_function[] = {{"function", COLUMN_NAME, NULL},
                                                {"library", COLUMN_NAME, NULL},
                                                {"file", COLUMN_PATH, "line"},
                                                {"line", COLUMN_LINE, NULL},
                                                {0}};
    static const struct column of_file[] = {{"file", COLUMN_PLAIN, NULL}, {0}};
    static const struct column of_library[] = {
        {"library", COLUMN_NAME, NULL}, {"path", COLUMN_PLAIN, NULL}, {0}};
    static const struct column of_thread[] = {{"thread", COLUMN_NAME, NULL},
                                              {"tid", COLUMN_PLAIN, NULL},
                                              {"process", COLUMN_NAME, NULL},
                                              {"pid", COLUMN_PLAIN, NULL},
                                              {0}};
    static const struct column *const by_key[] = {
        [TOP_BY_FUNCTION] = of_function, [TOP_BY_LINE] = of_function,
        [TOP_BY_FILE] = of_file,         [TOP_BY_LIBRARY] = of_library,
        [TOP_BY_THREAD] = of_thread,     [TOP_BY_PROCESS] = of_thread + 2,
    };
    bool of_code = key_of(ranking->request) == SELECT_BY_CALLSITE;
    const struct column weights[] = {
        {"self_percent", COLUMN_PERCENT, of_code ? "self" : "share"},
        {"total_percent", of_code ? COLUMN_PERCENT : COLUMN_DATA, "total"},
        {"self", COLUMN_WEIGHT, metric_noun(metric)},
        {"total", COLUMN_DATA, NULL},
    };
    table_add_columns(table, weights, COUNT_OF(weights));
    VECTOR_EACH (each, &ranking->ratios)
        table_add_columns(table, &each->ratio->column, 1);
    for (const struct column *column = by_key[ranking->request->by]; column->name; column++)
        table_add_columns(table, column, 1);
}

static void add_ratio_cell(struct table *table, const struct ratio_weights *weights, uint32_t group)
{
    int64_t dividend = weights->dividends[group], divisor = weights->divisors[group];
    if ((double)divisor < weights->least_divisor)
        table_null(table);
    else if (weights->ratio->column.kind == COLUMN_PERCENT)
        table_share(table, dividend, divisor);
    else
        table_real(table, round((double)dividend / (double)divisor * 1e4) / 1e4);
}

/* The cells that follow the name. */
static void add_details(const struct ranking *ranking, uint32_t group, struct table *table)
{
    const struct snapshot *snapshot = ranking->snapshot;
    const struct code *code = &snapshot->callsites.code;
    enum top_key by = ranking->request->by;
    if (by == TOP_BY_FUNCTION || by == TOP_BY_LINE) {
        const struct location *location =
            &code->locations.items[by == TOP_BY_LINE ? group : ranking->hottest_locations[group]];
        table_text(table, code_library_name(code, location->function));
        table_text(table, code_text(code, location->file));
        table_positive(table, location->line);
    } else if (by == TOP_BY_LIBRARY) {
        table_text(table, code_text(code, group));
    } else if (by == TOP_BY_THREAD) {
        const struct snapshot_thread *thread = &snapshot->threads.items[group];
        table_integer(table, thread->tid);
        table_text(table, snapshot->processes.items[thread->process].name);
        table_integer(table, snapshot->processes.items[thread->process].pid);
    } else if (by == TOP_BY_PROCESS) {
        table_integer(table, snapshot->processes.items[group].pid);
    }
}

struct error *top_rows(struct snapshot *snapshot, const struct request *request, struct top_cut cut,
                       struct report *report, struct selection *selection, size_t *left_out)
{
    TRY(selection_make(snapshot, &request->filter, key_of(request), report, selection));
    if (selection->is_of_heap && request->by == TOP_BY_THREAD)
        return error_usage("a heap is its whole process's, so --by thread does not apply");
    AUTO(ranking_free) struct ranking ranking = {.snapshot = snapshot, .request = request};
    ranking.grouping = grouping_for(snapshot, request->by);
    add_entries(&ranking, selection, cut.self_only);
    TRY(weigh_ratios(&ranking, report));

    size_t count = ranking.entries.count;
    enum top_order sort = request->sort;
    if (count > 1)
        qsort_r(ranking.entries.items, count, sizeof(struct entry), compare_entries, &sort);
    *left_out = cut.limit > 0 && count > (size_t)cut.limit ? count - (size_t)cut.limit : 0;
    ranking.entries.count -= *left_out;
    if (request->by == TOP_BY_FUNCTION)
        find_hottest_locations(&ranking, selection);

    struct table *table = &report->table;
    add_columns(&ranking, selection->metric, table);
    VECTOR_EACH (entry, &ranking.entries) {
        table_weights(table, entry->self, entry->total, selection->total);
        VECTOR_EACH (weights, &ranking.ratios)
            add_ratio_cell(table, weights, entry->group);
        table_text(table, entry->name);
        add_details(&ranking, entry->group, table);
    }
    return NULL;
}

static struct error *run(struct snapshot *snapshot, const struct request *request,
                         struct report *report)
{
    struct top_cut cut = {.limit = request->limit == REQUEST_USUAL ? USUAL_LIMIT : request->limit};
    AUTO(selection_free) struct selection selection = {0};
    size_t left_out = 0;
    TRY(top_rows(snapshot, request, cut, report, &selection, &left_out));
    selection_describe(&selection, report);
    if (left_out)
        report_remark(report, REMARK_OMISSION, "%s more left out; --limit 0 shows all.",
                      format_count((int64_t)left_out).text);
    return NULL;
}

const struct analysis top_analysis = {
    .name = "top",
    .summary = "functions, lines, files, libraries, threads or processes, by their share",
    .settings = {"by", "sort", "limit"},
    .takes_labels = true,
    .run = run,
};
