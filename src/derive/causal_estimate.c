/* Finds which experiments belong together. causal_gain.c has the arithmetic. */
#include "derive/causal_estimate.h"

#include <math.h>

/* The baselines (speedup 0) or the controls of one round. */
struct reference {
    uint32_t point, run;
    int speedup;
    int64_t round;
    struct pool pool;
};

struct estimator {
    VECTOR(struct reference) references;
    VECTOR(struct measurement) selected;
    VECTOR(struct round_gain) gains;
    const double *presence;
    struct predictions *result;
};

/* Adjacent measurements. */
struct group {
    const struct measurement *first, *end;
};

typedef int measurement_order(const void *left, const void *right);

static int compare_references(const void *left, const void *right)
{
    const struct reference *a = left, *b = right;
    int order = COMPARE(a->point, b->point);
    order = order ? order : COMPARE(a->run, b->run);
    order = order ? order : COMPARE(a->speedup, b->speedup);
    return order ? order : COMPARE(a->round, b->round);
}

/* Each of these orders refines the one before it. */
static int compare_curves(const void *left, const void *right)
{
    const struct measurement *a = left, *b = right;
    int order = COMPARE(a->point, b->point);
    return order ? order : COMPARE(a->candidate, b->candidate);
}

static int compare_rows(const void *left, const void *right)
{
    const struct measurement *a = left, *b = right;
    int order = compare_curves(a, b);
    order = order ? order : COMPARE(a->speedup, b->speedup);
    order = order ? order : COMPARE(a->round != NO_ROUND, b->round != NO_ROUND);
    return order ? order : COMPARE(a->method, b->method);
}

static int compare_rounds(const void *left, const void *right)
{
    const struct measurement *a = left, *b = right;
    int order = compare_rows(a, b);
    order = order ? order : COMPARE(a->run, b->run);
    return order ? order : COMPARE(a->round, b->round);
}

/* Moves `*part`, which starts as all zeroes, to the next equals within `whole`. */
static bool next_group(struct group whole, measurement_order *compare, struct group *part)
{
    part->first = part->end = part->end ? part->end : whole.first;
    while (part->end != whole.end && compare(part->first, part->end) == 0)
        part->end++;
    return part->first != part->end;
}

static struct pool pool_of(struct group group)
{
    struct pool pool = {0};
    for (const struct measurement *each = group.first; each != group.end; each++)
        pool_add(&pool, each);
    return pool;
}

static void merge_references(struct estimator *estimator)
{
    vector_sort(&estimator->references, compare_references);
    size_t count = 0;
    VECTOR_EACH (each, &estimator->references) {
        struct reference *last = count ? &estimator->references.items[count - 1] : NULL;
        if (last && compare_references(last, each) == 0) {
            last->pool.time += each->pool.time;
            last->pool.count += each->pool.count;
            last->pool.experiments++;
            last->pool.is_irregular |= each->pool.is_irregular;
        } else {
            estimator->references.items[count++] = *each;
        }
    }
    estimator->references.count = count;
}

static void sort_measurements(struct estimator *estimator, const struct measurement *measurements,
                              size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct measurement *each = &measurements[i];
        struct pool pool = {each->time, each->count, 1, each->is_irregular};
        bool is_paired = each->round != NO_ROUND;
        if (!(each->time >= 0 && each->count >= 0) || (is_paired && each->count == 0))
            continue;
        if (is_paired && (each->candidate == NO_ID || each->speedup == 0))
            vector_push(&estimator->references,
                        {each->point, each->run, each->speedup, each->round, pool});
        else if (each->candidate != NO_ID)
            vector_push(&estimator->selected, *each);
    }
    merge_references(estimator);
    vector_sort(&estimator->selected, compare_rounds);
}

/* Of the same point and run, at `speedup`; the earlier of two that are as near. May be NULL. */
static const struct reference *nearest_reference(const struct estimator *estimator,
                                                 const struct measurement *to, int speedup)
{
    const struct reference *all = estimator->references.items, *best = NULL;
    struct reference wanted = {to->point, to->run, speedup, to->round, {.time = 0}};
    size_t low =
        BISECT(i, 0, estimator->references.count, compare_references(&all[i], &wanted) < 0);
    double least_distance = INFINITY;
    for (size_t i = low ? low - 1 : 0; i <= low && i < estimator->references.count; i++) {
        double distance = fabs((double)all[i].round - (double)to->round);
        if (all[i].point == to->point && all[i].run == to->run && all[i].speedup == speedup &&
            distance < least_distance) {
            best = &all[i];
            least_distance = distance;
        }
    }
    return best;
}

static struct prediction start_row(const struct measurement *of)
{
    return (struct prediction){.point = of->point,
                               .candidate = of->candidate,
                               .method = of->method,
                               .speedup = of->speedup,
                               .is_paired = of->round != NO_ROUND};
}

/* Returns how many baselines the row rests on. */
static uint32_t add_paired_row(struct estimator *estimator, struct group group)
{
    struct predictions *result = estimator->result;
    struct prediction row = start_row(group.first);
    double presence = estimator->presence ? estimator->presence[row.candidate] : 1;
    const struct reference *previous = NULL;
    uint32_t baselines = 0, sharers = 0;
    row.first_trial = result->trials.count;
    estimator->gains.count = 0;

    for (struct group round = {0}; next_group(group, compare_rounds, &round);) {
        const struct reference *baseline = nearest_reference(estimator, round.first, 0);
        const struct reference *control = nearest_reference(estimator, round.first, row.speedup);
        double baseline_cost = baseline ? pool_cost(baseline->pool) : NAN;
        double control_cost =
            control && control->round == round.first->round ? pool_cost(control->pool) : NAN;
        double gain = gain_in_round(row.method, row.speedup, pool_cost(pool_of(round)),
                                    control_cost, baseline_cost);
        if (!isfinite(gain))
            continue;
        for (const struct measurement *each = round.first; each != round.end; each++) {
            double own = gain_in_round(row.method, row.speedup, each->time / each->count,
                                       control_cost, baseline_cost);
            vector_push(&result->trials, {each->experiment_id, each->count, presence * own});
            row.baseline_cost +=
                baseline ? baseline_cost : control_cost * (100 - row.speedup) / 100;
            row.experiments++;
        }
        /* Delays that share a baseline share its noise, so they count as one round. */
        sharers = row.method == CAUSAL_DELAY && baseline == previous ? sharers + 1 : 1;
        if (sharers > 1) {
            struct round_gain *shared = &vector_last(&estimator->gains);
            shared->gain += (gain - shared->gain) / sharers;
        } else {
            bool is_irregular = pool_of(round).is_irregular ||
                                (baseline && baseline->pool.is_irregular) ||
                                (control && !isnan(control_cost) && control->pool.is_irregular);
            double weight = baseline ? baseline->pool.time : pool_of(round).time;
            vector_push(&estimator->gains, {gain, weight, is_irregular});
        }
        baselines += baseline && baseline != previous ? baseline->pool.experiments : 0;
        previous = baseline;
    }
    if (row.experiments == 0)
        return 0;
    row.baseline_cost /= row.experiments;
    gain_from_rounds(estimator->gains.items, estimator->gains.count, presence, &row);
    vector_push(&result->rows, row);
    return baselines;
}

/* Returns how many baselines the row rests on. */
static uint32_t add_pooled_row(struct estimator *estimator, struct group group,
                               struct pool baseline, struct scatter scatter)
{
    struct prediction row = start_row(group.first);
    struct pool pool = pool_of(group);
    if (baseline.count == 0 || baseline.time == 0 || pool.count == 0)
        return 0;
    row.experiments = pool.experiments;
    row.baseline_cost = pool_cost(baseline);
    gain_from_pools(pool, baseline, scatter, &row);
    vector_push(&estimator->result->rows, row);
    return baseline.experiments;
}

static void add_curve(struct estimator *estimator, struct group curve)
{
    struct pool own_baseline = {0};
    struct scatter scatter = {0};
    for (struct group row = {0}; next_group(curve, compare_rows, &row);) {
        if (row.first->round == NO_ROUND)
            scatter_add(&scatter, row.first, pool_of(row));
        if (row.first->speedup == 0)
            own_baseline = pool_of(row);
    }

    struct predictions *result = estimator->result;
    size_t origin = result->rows.count;
    struct prediction zero = start_row(curve.first);
    vector_push(&result->rows, zero);
    for (struct group row = {0}; next_group(curve, compare_rows, &row);) {
        if (row.first->speedup == 0)
            continue;
        uint32_t baselines = row.first->round == NO_ROUND
                                 ? add_pooled_row(estimator, row, own_baseline, scatter)
                                 : add_paired_row(estimator, row);
        zero.experiments = baselines > zero.experiments ? baselines : zero.experiments;
    }
    if (result->rows.count == origin + 1) {
        result->rows.count = origin;
        return;
    }
    zero.speedup = 0;
    zero.baseline_cost = result->rows.items[origin + 1].baseline_cost;
    result->rows.items[origin] = zero;
}

void causal_estimate(const struct measurement *measurements, size_t count, const double *presence,
                     struct predictions *predictions)
{
    struct estimator estimator = {.presence = presence, .result = predictions};
    predictions->rows.count = predictions->trials.count = 0;
    vector_reserve(&estimator.selected, count);
    sort_measurements(&estimator, measurements, count);
    struct group all = {estimator.selected.items,
                        estimator.selected.items + estimator.selected.count};
    for (struct group curve = {0}; next_group(all, compare_curves, &curve);)
        add_curve(&estimator, curve);
    vector_free(&estimator.references);
    vector_free(&estimator.selected);
    vector_free(&estimator.gains);
}

void predictions_free(struct predictions *predictions)
{
    vector_free(&predictions->rows);
    vector_free(&predictions->trials);
}

size_t predictions_curve_size(const struct predictions *predictions, size_t first)
{
    size_t end = first + 1;
    while (end < predictions->rows.count && predictions->rows.items[end].speedup > 0)
        end++;
    return end - first;
}
