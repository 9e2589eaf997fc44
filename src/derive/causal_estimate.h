/* From experiments to predictions. It reads no file and keeps no state. */
#pragma once

#include "derive/causal_gain.h"

/* What one experiment with a round would predict by itself. */
struct trial {
    uint32_t experiment_id;
    double count, gain;
};

/* All zeroes is empty. */
struct predictions {
    /* A curve is the rows of one point and candidate. They are adjacent, in order of speedup, and
     * the first is at speedup 0, which gains 0. */
    VECTOR(struct prediction) rows;
    VECTOR(struct trial) trials;
};

/* Replaces what `predictions` held. `presence` is by candidate; NULL is 1 for all. */
void causal_estimate(const struct measurement *measurements, size_t count, const double *presence,
                     struct predictions *predictions);
void predictions_free(struct predictions *predictions);

/* How many rows the curve has that starts at `first`. */
size_t predictions_curve_size(const struct predictions *predictions, size_t first);
