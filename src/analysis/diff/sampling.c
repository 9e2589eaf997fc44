#include "analysis/diff/sampling.h"

#include "analysis/diff/study.h"
#include "analysis/selection/of_graphs.h"

struct error *sampling_work_out(const struct diff_job *job, const struct selection *selection,
                                enum selection_key key, struct sampling *sampling)
{
    const struct snapshot *snapshot = job->snapshot;
    const struct metric *metric = selection->metric;
    struct study study = {job, selection, key, sampling, &job->comparison->gauges[job->side]};
    sampling->count =
        key == SELECT_BY_THREAD ? snapshot->threads.count : callsites_count(&snapshot->callsites);
    sampling->variances = mem_alloc(sampling->count, sizeof(double));
    sampling->slacks = mem_alloc(sampling->count, sizeof(double));
    bool is_of_cpu = metric->period_ns > 0 || metric_is_of_cpu(metric->name);
    bool is_time = is_of_cpu || metric_nanoseconds(metric) > 0;
    if (is_time)
        study.gauge->drift_percent = is_of_cpu ? DIFF_CPU_DRIFT_PERCENT : DIFF_CLOCK_DRIFT_PERCENT;

    const char *graph_metric;
    TRY(graph_metric_of(snapshot, job->filter, &graph_metric));
    if (graph_metric) {
        study.gauge->is_level = true;
        return NULL;
    }
    bool is_stated;
    TRY(study_sums(&study, &is_stated));
    if (is_stated)
        return NULL;
    enum heap_measure measure;
    bool is_count;
    if (selection->is_of_heap && heap_measure_parse(metric->name, &measure, &is_count))
        return study_heap(&study, measure, is_count);
    if (snapshot->heap_history && !is_time)
        return study_heap_type(&study);
    int64_t has_lives;
    TRY(sql_integer(snapshot->db, "SELECT EXISTS (SELECT * FROM thread_life)", &has_lives));
    bool is_of_waits = strcmp(metric->name, "off-cpu") == 0 || strcmp(metric->name, "wall") == 0;
    return has_lives && is_of_waits ? study_waits(&study) : study_samples(&study);
}

void sampling_free(struct sampling *sampling)
{
    free(sampling->variances);
    free(sampling->slacks);
}
