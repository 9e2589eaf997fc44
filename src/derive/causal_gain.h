/* The arithmetic of causal_estimate(), apart from finding which experiments belong together. */
#pragma once

#include "store/causal.h"

#define NO_ROUND NO_NUMBER

/* One progress point in one experiment. The caller numbers points, candidates and runs. */
struct measurement {
    uint32_t point, run;
    uint32_t candidate; /* NO_ID for a baseline or a control */
    int64_t round;
    enum causal_method method;
    int speedup; /* percent */
    /* Their ratio is the cost: the window and its visits, or in_flight_ns and the departures. */
    double time, count;
    bool is_irregular;      /* its units took far more or less work than usual */
    uint32_t experiment_id; /* only handed back */
};

/* Gains are shares of the cost: 0.25 is a quarter less time per unit, or less latency. */
struct prediction {
    uint32_t point, candidate;
    enum causal_method method;
    int speedup;
    bool is_paired;       /* from rounds, and not pooled */
    uint32_t experiments; /* at speedup 0, the baselines */
    double gain;
    double low, high, error; /* the 95% interval and the standard error; NAN with too little data */
    double baseline_cost;    /* in ns */
    size_t first_trial;      /* if it is paired and above speedup 0, `experiments` trials are its */
};

/* Measurements that are added up. */
struct pool {
    double time, count;
    uint32_t experiments;
    bool is_irregular;
};

static inline void pool_add(struct pool *pool, const struct measurement *measurement)
{
    pool->time += measurement->time;
    pool->count += measurement->count;
    pool->experiments++;
    pool->is_irregular |= measurement->is_irregular;
}

/* Not finite if nothing was counted. */
static inline double pool_cost(struct pool pool)
{
    return pool.time / pool.count;
}

/* The gain in one round, from costs. One that is missing is NAN, and so is a gain that needs it. */
double gain_in_round(enum causal_method method, int speedup, double selected, double control,
                     double baseline);

struct round_gain {
    double gain;
    double weight; /* the undisturbed time that the round stands for */
    bool is_irregular;
};

/* Sets the gain and its interval from those of independent rounds. */
void gain_from_rounds(const struct round_gain *rounds, size_t count, double presence,
                      struct prediction *prediction);

/* How the experiments of one curve scatter about the costs of their pools. */
struct scatter {
    double squares, freedom;
};

void scatter_add(struct scatter *scatter, const struct measurement *measurements, struct pool pool);
/* Sets the gain, as Coz works it out, and an interval. */
void gain_from_pools(struct pool selected, struct pool baseline, struct scatter scatter,
                     struct prediction *prediction);
