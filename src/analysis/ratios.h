/* Figures that are one hardware event divided by another. */
#pragma once

#include "analysis/snapshot.h"
#include "analysis/table.h"

enum { RATIO_COUNT = 3 };

struct ratio {
    struct column column; /* COLUMN_PERCENT or COLUMN_RATIO */
    const char *label;
    const char *dividend, *divisor; /* names of metrics */
};

extern const struct ratio ratios[RATIO_COUNT];

/* Whether the profile has both of its metrics. */
bool ratio_applies(const struct ratio *ratio, const struct snapshot *snapshot);
