#include "bench/history/change.h"

#include "base/statistics.h"

#include <math.h>

#define CONFIDENCE 0.95

/* The assumed drift weighs as much as this many repeats. */
enum { ASSUMED_FREEDOM = 4 };

const char *const history_grouping_names[] = {"revision", "tag", "sitting", NULL};

void history_group(const struct history_line *line, enum history_grouping grouping,
                   sitting_groups *groups)
{
    AUTO(interner_free) struct interner keys = {0};
    VECTOR_EACH (sitting, &line->sittings) {
        uintptr_t key[] = {(uintptr_t)sitting->md5sum, (uintptr_t)sitting->tare_hash,
                           (uintptr_t)sitting->machine,
                           grouping == GROUP_BY_TAG       ? (uintptr_t)sitting->tag
                           : grouping == GROUP_BY_SITTING ? (uintptr_t)sitting
                                                          : 0};
        size_t index = intern_bytes(&keys, key, sizeof key, NULL);
        vector_resize(groups, keys.keys.count);
        vector_push(&groups->items[index], sitting);
    }
}

void sitting_groups_free(sitting_groups *groups)
{
    VECTOR_EACH (group, groups)
        vector_free(group);
    vector_free(groups);
}

struct history_runs history_pool(const sitting_list *sittings)
{
    struct history_runs pool = {0};
    VECTOR_EACH (sitting, sittings)
        history_runs_merge(&pool, &(*sitting)->runs);
    return pool;
}

static double square(double value)
{
    return value * value;
}

static double variance_of(const struct history_runs *runs)
{
    return runs->count > 1 ? runs->squares / (double)(runs->count - 1) : 0;
}

/* As a multiple of the baseline, whose own noise is added to that of the runs. */
static struct history_runs runs_of(const struct history_sitting *sitting, bool is_relative)
{
    struct history_runs runs = sitting->runs;
    const struct history_runs *alone = &sitting->baseline;
    if (!is_relative)
        return runs;
    runs.mean /= alone->mean;
    double borrowed = square(runs.mean) * variance_of(alone) / (double)alone->count;
    runs.squares += borrowed * (double)runs.count * (double)(runs.count - 1);
    runs.squares /= square(alone->mean);
    return runs;
}

/* The mean of all runs of some sittings, and what is known of its error. */
struct side {
    double count, mean;
    double squares, freedom; /* within the sittings */
    double concentration;    /* the sum of the squares of their shares: 1 for a single one */
};

static struct side side_of(const sitting_list *sittings, bool is_relative)
{
    struct side side = {0};
    VECTOR_EACH (sitting, sittings) {
        struct history_runs runs = runs_of(*sitting, is_relative);
        side.count += (double)runs.count;
        side.mean += (double)runs.count * runs.mean;
        side.squares += runs.squares;
        side.freedom += (double)runs.count - 1;
        side.concentration += square((double)runs.count);
    }
    side.mean /= side.count;
    side.concentration /= square(side.count);
    return side;
}

/* By how much the sittings' means are further apart than their runs explain. */
static double excess_squares(const sitting_list *sittings, bool is_relative)
{
    struct side all = side_of(sittings, is_relative);
    double within = all.freedom > 0 ? all.squares / all.freedom : 0;
    double count = (double)sittings->count, centre = 0, excess = 0;
    VECTOR_EACH (sitting, sittings)
        centre += runs_of(*sitting, is_relative).mean / count;
    VECTOR_EACH (sitting, sittings) {
        struct history_runs runs = runs_of(*sitting, is_relative);
        excess += square(runs.mean - centre) - within / (double)runs.count * (count - 1) / count;
    }
    return centre > 0 ? excess / square(centre) : 0;
}

static double usual_drift(enum bench_metric metric)
{
    bool is_of_memory = metric >= BENCH_PEAK_RSS && metric <= BENCH_MINOR_PAGE_FAULTS;
    return is_of_memory ? 0.01 : 0.05;
}

struct drift history_drift(const struct history_line *line, enum bench_metric metric,
                           enum history_grouping grouping, double assumed, bool is_relative)
{
    struct drift drift = {.is_relative = is_relative};
    AUTO(sitting_groups_free) sitting_groups groups = {0};
    history_group(line, grouping, &groups);
    double excess = 0;
    VECTOR_EACH (group, &groups) {
        AUTO_VECTOR sitting_list usable = {0};
        VECTOR_EACH (sitting, group) {
            if (!is_relative || (*sitting)->baseline.mean > 0)
                vector_push(&usable, *sitting);
        }
        if (usable.count > 1) {
            excess += excess_squares(&usable, is_relative);
            drift.repeats += (int64_t)usable.count - 1;
        }
    }
    drift.squares = fmax(excess, 0);
    bool is_usual = assumed < 0 && !is_relative;
    drift.assumed = is_usual ? usual_drift(metric) : fmax(assumed, 0);
    drift.heeds_noise = is_usual && (metric == BENCH_WALL_TIME || metric == BENCH_CPU_TIME);
    return drift;
}

/* The share by which sittings' means lie above their fastest runs. A disturbance only adds time,
 * and another sitting may have had none, however many runs either has. */
static double noise_of(const sitting_list *sittings)
{
    double sum = 0, count = 0;
    VECTOR_EACH (sitting, sittings) {
        const struct history_runs *runs = &(*sitting)->runs;
        if (runs->least > 0) {
            sum += (double)runs->count * (runs->mean / runs->least - 1);
            count += (double)runs->count;
        }
    }
    return count > 0 ? sum / count : 0;
}

/* Half the interval of the logarithm of the ratio, from the drift alone. */
static double margin_of_drift(struct drift drift, const struct side *a, const struct side *b)
{
    double weight = drift.assumed > 0 ? ASSUMED_FREEDOM : 0;
    double freedom = weight + (double)drift.repeats;
    if (freedom == 0)
        return 0;
    /* A difference has the variance of two sittings. */
    double prior = square(log1p(drift.assumed) / student_t(CONFIDENCE, ASSUMED_FREEDOM)) / 2;
    double variance = (weight * prior + drift.squares) / freedom;
    return student_t(CONFIDENCE, freedom) * sqrt(variance * (a->concentration + b->concentration));
}

/* Of one run, over the square of the mean. A side without two runs in a sitting takes the other's.
 */
static double relative_variance(const struct side *side, const struct side *other)
{
    const struct side *known = side->freedom > 0 ? side : other;
    return known->freedom > 0 && known->mean > 0
               ? known->squares / known->freedom / square(known->mean)
               : 0;
}

/* Half the interval of the logarithm of the ratio, from the runs alone: Welch's. */
static double margin_of_runs(const struct side *a, const struct side *b)
{
    double of_a = relative_variance(a, b) / a->count, of_b = relative_variance(b, a) / b->count;
    if (of_a + of_b == 0)
        return 0;
    double freedom =
        a->freedom > 0 && b->freedom > 0
            ? square(of_a + of_b) / (square(of_a) / a->freedom + square(of_b) / b->freedom)
            : a->freedom + b->freedom;
    return student_t(CONFIDENCE, fmax(freedom, 1)) * sqrt(of_a + of_b);
}

struct history_change history_change(const sitting_list *before, const sitting_list *after,
                                     struct drift drift)
{
    struct side a = side_of(before, drift.is_relative), b = side_of(after, drift.is_relative);
    struct history_change change = {a.mean, b.mean, NAN, NAN, NAN, false};
    if (a.mean == b.mean || a.mean > 0)
        change.percent = a.mean == b.mean ? 0 : 100 * (b.mean / a.mean - 1);
    if (a.freedom + b.freedom == 0 && drift.repeats == 0)
        return change;
    double noise = drift.heeds_noise ? fmax(noise_of(before), noise_of(after)) : 0;
    change.is_noisy = noise > drift.assumed;
    drift.assumed = fmax(drift.assumed, noise);
    double margin = hypot(margin_of_runs(&a, &b), margin_of_drift(drift, &a, &b));
    if (a.mean == 0 && b.mean > 0) {
        /* Any growth from nothing is past every threshold, if it is more than noise. */
        change.low = margin < 1 ? INFINITY : -100;
        change.high = INFINITY;
        return change;
    }
    change.low = (100 + change.percent) * exp(-margin) - 100;
    change.high = (100 + change.percent) * exp(margin) - 100;
    /* And so is a fall to nothing. */
    if (a.mean > 0 && b.mean == 0 && margin >= 1)
        change.high = INFINITY;
    return change;
}

const char *history_verdict(const struct history_change *change)
{
    return isnan(change->low) ? "too few runs"
           : change->low > 0  ? "more"
           : change->high < 0 ? "less"
                              : "no difference found";
}
