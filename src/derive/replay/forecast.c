#include "derive/replay/forecast.h"

#include "derive/resources.h"

enum { USUAL_KERNELS = 4, USUAL_OPERATORS = 4, MOST_SPANS_AT_IMPORT = 100000 };

void forecasts_free(struct forecasts *forecasts)
{
    VECTOR_EACH (forecast, &forecasts->list)
        free(forecast->selection);
    vector_free(&forecasts->list);
}

static char *selection_of(const struct subject *subjects, size_t count)
{
    char *selection = subject_text(&subjects[0]);
    for (size_t i = 1; i < count; i++) {
        AUTO_FREE char *before = selection;
        AUTO_FREE char *next = subject_text(&subjects[i]);
        selection = mem_printf("%s + %s", before, next);
    }
    return selection;
}

struct error *forecast_subjects(const struct job_graph *graph, const struct subject *subjects,
                                size_t count, struct forecasts *forecasts)
{
    static const int usual_speedups[] = {25, 50, 100};
    if (forecasts->speedup_count == 0) {
        memcpy(forecasts->speedups, usual_speedups, sizeof usual_speedups);
        forecasts->speedup_count = COUNT_OF(usual_speedups);
    }
    AUTO(scenario_free) struct scenario scenario = scenario_new(graph);
    if (forecasts->list.count == 0)
        job_replay(graph, scenario.goals, &(int){0}, 1, &forecasts->unchanged_ns);
    for (size_t i = 0; i < count; i++)
        TRY(scenario_add(&scenario, &subjects[i]));
    struct forecast forecast = {selection_of(subjects, count),
                                count > 1 ? "several" : subject_kind_names[subjects->kind],
                                {0}};
    job_replay(graph, scenario.goals, forecasts->speedups, forecasts->speedup_count,
               forecast.step_ns);
    /* A rank that is faster than the others needs no cure. */
    for (size_t i = 0; i < forecasts->speedup_count; i++)
        forecast.step_ns[i] = LEAST(forecast.step_ns[i], forecasts->unchanged_ns);
    vector_push(&forecasts->list, forecast);
    return NULL;
}

/* One that the job does not have is left out. */
static void try_subject(const struct job_graph *graph, struct subject subject,
                        struct forecasts *forecasts)
{
    error_free(forecast_subjects(graph, &subject, 1, forecasts));
}

/* Takes the greatest out of `times`. NO_ID if none is left. */
static uint32_t take_greatest(int64_t *times, size_t count)
{
    uint32_t greatest = NO_ID;
    for (uint32_t i = 0; i < count; i++) {
        if (times[i] > (greatest == NO_ID ? 0 : times[greatest]))
            greatest = i;
    }
    if (greatest != NO_ID)
        times[greatest] = 0;
    return greatest;
}

static void try_names(const struct job_graph *graph, enum subject_kind kind, int64_t *times,
                      size_t most, struct forecasts *forecasts)
{
    for (uint32_t name;
         most-- > 0 && (name = take_greatest(times, graph->names.keys.count)) != NO_ID;)
        try_subject(graph, (struct subject){kind, job_graph_name(graph, name), true, 0}, forecasts);
}

static int compare_forecasts(const void *left, const void *right)
{
    const struct forecast *a = left, *b = right;
    for (size_t i = FORECAST_MOST_SPEEDUPS; i-- > 0;) {
        if (a->step_ns[i] != b->step_ns[i])
            return COMPARE(a->step_ns[i], b->step_ns[i]);
    }
    return strcmp(a->selection, b->selection);
}

void forecast_usual(const struct job_graph *graph, struct forecasts *forecasts)
{
    AUTO_FREE int64_t *kernels = mem_alloc(graph->names.keys.count, sizeof *kernels);
    AUTO_FREE int64_t *operators = mem_alloc(graph->names.keys.count, sizeof *operators);
    AUTO_FREE int64_t *ranks = mem_alloc(graph->ranks.count, sizeof *ranks);
    AUTO_VECTOR segment_list path = job_critical_path(graph, job_measure(graph, NO_ID));
    VECTOR_EACH (segment, &path) {
        const struct activity *activity = edge_activity(graph, segment->edge);
        if (activity->kind > ACTIVITY_MEMORY)
            continue;
        ranks[segment->rank] += segment->dur;
        if (activity->kind == ACTIVITY_KERNEL && activity->name != NO_ID)
            kernels[activity->name] += segment->dur;
        if (activity->scope != NO_ID)
            operators[graph->scopes.items[activity->scope].name] += segment->dur;
    }
    static const enum subject_kind wholes[] = {SUBJECT_KERNEL, SUBJECT_COPY, SUBJECT_COMMUNICATION,
                                               SUBJECT_HOST};
    for (size_t i = 0; i < COUNT_OF(wholes); i++)
        try_subject(graph, (struct subject){.kind = wholes[i]}, forecasts);
    try_names(graph, SUBJECT_KERNEL, kernels, USUAL_KERNELS, forecasts);
    try_names(graph, SUBJECT_OPERATOR, operators, USUAL_OPERATORS, forecasts);
    uint32_t slowest = take_greatest(ranks, graph->ranks.count);
    if (slowest != NO_ID && graph->ranks.items[slowest].number != NO_NUMBER)
        try_subject(
            graph,
            (struct subject){.kind = SUBJECT_CURE, .rank = graph->ranks.items[slowest].number},
            forecasts);
    vector_sort(&forecasts->list, compare_forecasts);
}

double forecast_gain(const struct forecasts *forecasts, const struct forecast *forecast,
                     size_t speedup)
{
    return forecasts->unchanged_ns > 0 ? 1 - forecast->step_ns[speedup] / forecasts->unchanged_ns
                                       : 0;
}

static struct error *save(sqlite3 *db, const char *progress_point,
                          const struct forecasts *forecasts)
{
    AUTO_FINALIZE sqlite3_stmt *forget = NULL;
    AUTO_FINALIZE sqlite3_stmt *insert = NULL;
    TRY(sql_prepare(db, derive_forget_replayed_prediction_sql, &forget));
    TRY(sql_prepare(db, derive_add_replayed_prediction_sql, &insert));
    VECTOR_EACH (forecast, &forecasts->list) {
        for (size_t i = 0; i < forecasts->speedup_count; i++) {
            sqlite3_stmt *both[] = {forget, insert};
            for (size_t which = 0; which < COUNT_OF(both); which++) {
                sqlite3_bind_text(both[which], 1, progress_point, -1, SQLITE_STATIC);
                sqlite3_bind_text(both[which], 2, forecast->selection, -1, SQLITE_STATIC);
                sqlite3_bind_int(both[which], 3, forecasts->speedups[i]);
            }
            sqlite3_bind_text(insert, 4, forecast->kind, -1, SQLITE_STATIC);
            sqlite3_bind_double(insert, 5, forecast_gain(forecasts, forecast, i));
            TRY(sql_finish(forget));
            TRY(sql_finish(insert));
        }
    }
    return NULL;
}

struct error *forecasts_save(sqlite3 *db, const char *progress_point,
                             const struct forecasts *forecasts)
{
    TRY(sql_run(db, "BEGIN IMMEDIATE"));
    return sql_end_transaction(db, save(db, progress_point, forecasts));
}

struct error *forecast_derive(sqlite3 *db)
{
    int64_t spans;
    TRY(sql_integer(db, derive_replay_size_sql, &spans));
    if (spans == 0 || spans > MOST_SPANS_AT_IMPORT)
        return NULL;
    AUTO(job_graph_free) struct job_graph graph = {0};
    AUTO(forecasts_free) struct forecasts forecasts = {0};
    TRY(job_graph_load(db, INT64_MIN, INT64_MAX, &graph));
    forecast_usual(&graph, &forecasts);
    return forecasts_save(db, "step", &forecasts);
}
