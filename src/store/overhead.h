/* The parts of `overhead_ns`: each kind of event, how many there were, and what they cost. */
#pragma once

#include "store/stats.h"

#include <stdint.h>

struct catalog;

enum overhead_part {
    OVERHEAD_SAMPLES,
    OVERHEAD_SWITCHES,
    OVERHEAD_TASKS,
    OVERHEAD_OS_CALLS,
    OVERHEAD_HEAP_CALLS,
    OVERHEAD_MARKERS,
    OVERHEAD_DEVICE_EVENTS,
    OVERHEAD_BREAKPOINTS,
    OVERHEAD_CROWDING,
    OVERHEAD_PARTS,
};

struct overhead_kind {
    const char *noun;
    enum stat_id events; /* STAT_COUNT if it has none */
    enum stat_id ns;
};

extern const struct overhead_kind overhead_kinds[OVERHEAD_PARTS];

/* Adds to the part and to the whole. */
void overhead_charge(struct catalog *catalog, enum overhead_part part, int64_t ns);
/* For a part that is worked out afresh each time. */
void overhead_set(struct catalog *catalog, enum overhead_part part, int64_t ns);
