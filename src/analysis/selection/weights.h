/* A metric's weights by callsite or by thread, whether stored or worked out. */
#pragma once

#include "analysis/filter.h"
#include "base/quantity.h"

enum selection_key {
    SELECT_BY_CALLSITE,
    SELECT_BY_THREAD,
};

struct selection {
    const struct metric *metric;
    /* By id. Their magnitudes add up to less than 2^63, so no sum of them overflows. */
    int64_t *weights;
    int64_t total, samples;
    bool is_filtered;
    bool is_of_heap;  /* it knows no threads, and `samples` counts the weights that are not 0 */
    bool is_of_graph; /* of a heap graph: its stacks are chains of dominators */
};

/* A weight as people read it: "1,234" or "5.67 ms". */
struct quantity format_weight(const char *unit, int64_t weight);
/* What to call the metric's weights: "samples", "page-faults". */
const char *metric_noun(const struct metric *metric);
/* The nanoseconds in a unit of time, such as "ms"; 0 for any other unit. */
double unit_nanoseconds(const char *unit);
