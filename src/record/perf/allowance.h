/* Limits an activity to a quarter of the time, with a little saved up for bursts. All zeroes is a
 * full allowance. */
#pragma once

#include "base/clock.h"

#include <stdbool.h>

struct allowance {
    int64_t left_ns, counted_at;
};

/* Take what the activity then costs from `left_ns`. */
static inline bool allowance_permits(struct allowance *allowance, int64_t now)
{
    const int64_t divisor = 4, most_saved = 20 * MILLISECOND;
    allowance->left_ns += (now - allowance->counted_at) / divisor;
    allowance->counted_at = now;
    if (allowance->left_ns > most_saved)
        allowance->left_ns = most_saved;
    return allowance->left_ns > 0;
}
