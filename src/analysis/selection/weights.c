#include "analysis/selection/weights.h"

#include <math.h>

double unit_nanoseconds(const char *unit)
{
    static const char *const times[] = {"ns", "us", "ms", "s"};
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        if (strcmp(unit, times[i]) == 0)
            return pow(1000, (double)i);
    }
    return 0;
}

struct quantity format_weight(const char *unit, int64_t weight)
{
    double ns = unit_nanoseconds(unit);
    if (ns > 0)
        return format_duration(ns * (double)weight);
    if (strcmp(unit, UNIT_MILLIONTHS) == 0)
        return format_plain_weight(unit, weight);
    return strcmp(unit, "bytes") == 0 ? format_bytes(weight) : format_count(weight);
}

const char *metric_noun(const struct metric *metric)
{
    if (strcmp(metric->name, "cpu") != 0)
        return metric->name;
    if (strcmp(metric->unit, "samples") == 0)
        return "samples";
    /* Folded stacks do not say what they count, and these are no samples. */
    bool is_unknown =
        strcmp(metric->unit, "count") == 0 || strcmp(metric->unit, UNIT_MILLIONTHS) == 0;
    return is_unknown ? "weight" : metric->name;
}
