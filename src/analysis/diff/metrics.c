#include "analysis/diff/metrics.h"

#include "analysis/selection/weights.h"

double metric_nanoseconds(const struct metric *metric)
{
    double ns = unit_nanoseconds(metric->unit);
    return ns > 0 ? ns : (double)GREATEST(metric->period_ns, 0);
}

bool metric_is_of_cpu(const char *name)
{
    static const char *const names[] = {"cpu",        "samples",   "cycles",
                                        "cpu-cycles", "cpu-clock", "task-clock"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcmp(name, names[i]) == 0)
            return true;
    }
    return false;
}
