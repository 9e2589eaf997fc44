#include "analysis/diff/study.h"
#include "analysis/heap/history.h"
#include "analysis/selection/of_heaps.h"
#include "analysis/selection/selection.h"
#include "base/text.h"

#include <math.h>

/* Turns the variances of sizes into those of the selection's counts of blocks. */
static void count_blocks(const struct study *study, const int64_t *sizes)
{
    study->gauge->grain_varies = study->gauge->grain > 0;
    for (size_t i = 0; i < study->sampling->count; i++) {
        double per_byte = sizes[i] ? (double)study->selection->weights[i] / (double)sizes[i] : 0;
        study->sampling->variances[i] *= per_byte * per_byte;
    }
}

/* The most that a sample every so many bytes can vary. */
static struct error *assume_sampled_bytes(const struct study *study, const int64_t *sizes)
{
    enum { USUAL_INTERVAL = 4096 };
    double interval;
    TRY(study_stated_period(study, &interval));
    if (interval == 0)
        report_remark(study->job->report, REMARK_OMISSION,
                      "The file does not say how its heap was sampled; every %s is assumed.",
                      format_bytes(USUAL_INTERVAL).text);
    study_assume_poisson(study, sizes,
                         interval == 1  ? 0
                         : interval > 0 ? interval
                                        : USUAL_INTERVAL);
    return NULL;
}

struct error *study_heap_type(const struct study *study)
{
    const struct metric *metric = study->selection->metric;
    bool is_in_use = starts_with(metric->name, "inuse");
    struct filter filter = *study->job->filter;
    filter.metric = is_in_use ? "inuse_space" : "alloc_space";
    AUTO(selection_free) struct selection sizes = {0};
    TRY(selection_make(study->job->snapshot, &filter, study->key, study->job->report, &sizes));
    TRY(assume_sampled_bytes(study, sizes.weights));
    if (strcmp(metric->unit, "bytes") != 0)
        count_blocks(study, sizes.weights);
    study->gauge->is_level = is_in_use;
    study->sampling->is_of_sites = true;
    return NULL;
}

struct heap_sums {
    const struct heap_history *history;
    const uint32_t *thread_by_process; /* NULL by callsite */
    struct heap_tally *by_key;
};

static void add_heap_entry(void *context, const struct heap_entry *entry)
{
    const struct heap_sums *sums = context;
    uint32_t process = sums->history->heaps.items[entry->heap].process;
    uint32_t key = sums->thread_by_process ? sums->thread_by_process[process] : entry->callsite;
    heap_tally_add(&sums->by_key[key], &entry->tally);
}

struct error *study_heap(const struct study *study, enum heap_measure measure, bool is_count)
{
    const struct diff_job *job = study->job;
    struct sampling *sampling = study->sampling;
    AUTO(heap_history_free) struct heap_history history;
    TRY(heap_history_load(job->snapshot, job->filter, job->report, &history));
    AUTO_FREE uint32_t *threads =
        study->key == SELECT_BY_THREAD ? heap_first_threads(job->snapshot) : NULL;
    AUTO_FREE struct heap_tally *tallies = mem_alloc(sampling->count, sizeof *tallies);
    TRY(heap_history_visit(&history, add_heap_entry,
                           &(struct heap_sums){&history, threads, tallies}));
    AUTO_FREE int64_t *sizes = mem_alloc(sampling->count, sizeof *sizes);
    for (size_t i = 0; i < sampling->count; i++) {
        struct heap_figure figure = heap_tally_measure(&tallies[i], measure);
        sizes[i] = figure.size;
        sampling->variances[i] = fmax(figure.variance, 0);
    }
    bool is_known = true;
    VECTOR_EACH (heap, &history.heaps) {
        if (heap->is_chosen) {
            study->gauge->grain = fmax(study->gauge->grain, (double)heap->interval);
            is_known &= heap->is_exact || heap->interval > 0;
        }
    }
    if (!is_known)
        TRY(assume_sampled_bytes(study, sizes));
    if (is_count)
        count_blocks(study, sizes);
    study->gauge->is_level = measure == HEAP_PEAK || measure == HEAP_LEAKED;
    sampling->is_of_sites = true;
    return NULL;
}
