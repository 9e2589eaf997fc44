/* What one sample costs the thread that it interrupts. */
#pragma once

#include "record/perf/kernel.h"

/* Samples the calling thread for about two milliseconds, and returns the median interruption, or 0
 * if that cannot be done. It is a lower bound: caches stay warm, and the stack is small. */
int64_t measure_sample_cost(const struct perf_abilities *abilities);
