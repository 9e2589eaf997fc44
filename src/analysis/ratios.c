#include "analysis/ratios.h"

const struct ratio ratios[RATIO_COUNT] = {
    {{"ipc", COLUMN_RATIO, "IPC"}, "IPC", "instructions", "cycles"},
    {{"cache_miss_percent", COLUMN_PERCENT, "cache miss"},
     "Cache miss rate",
     "cache-misses",
     "cache-references"},
    {{"branch_miss_percent", COLUMN_PERCENT, "branch miss"},
     "Branch miss rate",
     "branch-misses",
     "branches"},
};

bool ratio_applies(const struct ratio *ratio, const struct snapshot *snapshot)
{
    return snapshot_metric(snapshot, ratio->dividend) && snapshot_metric(snapshot, ratio->divisor);
}
