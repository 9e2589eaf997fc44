#include "analysis/diff/study.h"
#include "analysis/stack.h"
#include "analysis/wall.h"

#include <math.h>

struct waited {
    double count, sum, squares, queued;
};

struct wait_sums {
    const struct callsites *callsites;
    enum selection_key key;
    struct waited *by_key;
};

bool sampling_is_queued(const struct callsites *callsites, uint32_t callsite)
{
    uint32_t function = stack_own_location(callsites, callsite)->function;
    return wall_state_of(&callsites->code, function) == WALL_RUN_QUEUE;
}

static void add_wait(void *context, const struct selected_sample *sample)
{
    const struct wait_sums *sums = context;
    struct waited *waited =
        &sums->by_key[sums->key == SELECT_BY_THREAD ? sample->thread : sample->callsite];
    double ns = (double)sample->weight;
    waited->count++;
    waited->sum += ns;
    waited->squares += ns * ns;
    if (sampling_is_queued(sums->callsites, sample->callsite))
        waited->queued += ns;
}

/* Waits are timed, not sampled. Their lengths vary as they did within the run, and the number of
 * short ones by chance. Long ones are taken to be meant. */
static double wait_variance(const struct waited *waited)
{
    double mean = waited->sum / waited->count, chance = fmin(mean, DIFF_CLOCK_GRAIN_NS);
    return fmax(waited->squares - waited->sum * mean, 0) + waited->count * chance * chance;
}

struct error *study_waits(const struct study *study)
{
    struct snapshot *snapshot = study->job->snapshot;
    struct sampling *sampling = study->sampling;
    struct filter filter = *study->job->filter;
    filter.metric = "off-cpu";
    filter.has_range = false;
    AUTO_FREE struct waited *by_key = mem_alloc(sampling->count, sizeof *by_key);
    TRY(selection_visit(snapshot, &filter, add_wait,
                        &(struct wait_sums){&snapshot->callsites, study->key, by_key}));
    const struct metric *cpu = snapshot_metric(snapshot, "cpu");
    double period = cpu ? metric_nanoseconds(cpu) : 0;
    for (size_t i = 0; i < sampling->count; i++) {
        double ns = (double)study->selection->weights[i], waiting = fmin(ns, by_key[i].sum);
        /* The rest is time on a CPU, which is sampled. */
        sampling->variances[i] = (ns - waiting) * period;
        if (waiting > 0) {
            sampling->variances[i] += wait_variance(&by_key[i]) * waiting / by_key[i].sum;
            sampling->slacks[i] = fmin(by_key[i].queued, waiting);
        }
    }
    bool has_cpu = strcmp(study->selection->metric->name, "wall") == 0;
    study->gauge->grain = fmax(DIFF_CLOCK_GRAIN_NS, has_cpu ? period : 0);
    sampling->is_of_sites = true;
    return NULL;
}
