/* Limits an activity to a share of the time, with a little saved up for bursts. */
#pragma once

#include "base/clock.h"
#include "base/memory.h"

#include <stdbool.h>

/* All zeroes is a full one. Take what the activity costs from `left_ns`. */
struct allowance {
    int64_t left_ns, counted_at;
};

/* Adds a `divisor`th of the time that has passed. */
static inline void allowance_earn(struct allowance *allowance, int64_t now, int64_t divisor,
                                  int64_t most_saved)
{
    int64_t earned = (now - allowance->counted_at) / divisor;
    allowance->left_ns = LEAST(allowance->left_ns + earned, most_saved);
    allowance->counted_at = now;
}

/* For an activity that may take a quarter of the time. */
static inline bool allowance_permits(struct allowance *allowance, int64_t now)
{
    allowance_earn(allowance, now, 4, 20 * MILLISECOND);
    return allowance->left_ns > 0;
}
