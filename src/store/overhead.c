#include "store/overhead.h"

#include "store/catalog.h"

const struct overhead_kind overhead_kinds[OVERHEAD_PARTS] = {
    [OVERHEAD_SAMPLES] = {"samples", STAT_TAKEN_SAMPLES, STAT_OVERHEAD_SAMPLES_NS},
    [OVERHEAD_SWITCHES] = {"switches", STAT_SWITCHES, STAT_OVERHEAD_SWITCHES_NS},
    [OVERHEAD_TASKS] = {"task starts", STAT_TASKS, STAT_OVERHEAD_TASKS_NS},
    [OVERHEAD_OS_CALLS] = {"OS calls", STAT_OS_CALLS, STAT_OVERHEAD_OS_CALLS_NS},
    [OVERHEAD_HEAP_CALLS] = {"heap calls", STAT_HEAP_CALLS, STAT_OVERHEAD_HEAP_CALLS_NS},
    [OVERHEAD_MARKERS] = {"markers", STAT_MARKERS, STAT_OVERHEAD_MARKERS_NS},
    [OVERHEAD_DEVICE_EVENTS] = {"device events", STAT_DEVICE_EVENTS,
                                STAT_OVERHEAD_DEVICE_EVENTS_NS},
    [OVERHEAD_BREAKPOINTS] = {"counting progress", STAT_BREAKPOINTS, STAT_OVERHEAD_BREAKPOINTS_NS},
    [OVERHEAD_CROWDING] = {"sharing CPUs with tare", STAT_COUNT, STAT_OVERHEAD_CROWDING_NS},
};

void overhead_charge(struct catalog *catalog, enum overhead_part part, int64_t ns)
{
    catalog_count(catalog, overhead_kinds[part].ns, ns);
    catalog_count(catalog, STAT_OVERHEAD_NS, ns);
}

void overhead_set(struct catalog *catalog, enum overhead_part part, int64_t ns)
{
    overhead_charge(catalog, part, ns - catalog_stat(catalog, overhead_kinds[part].ns));
}
