/* Self and total weights for any grouping of the code. A stack counts once in the total of a group,
 * however often it passes through it. */
#pragma once

#include "analysis/callsites.h"

struct grouping {
    enum { GROUP_LOCATIONS, GROUP_FRAMES } of;
    uint32_t *groups; /* by location or frame; ID_NONE is in no group */
    size_t count;
};

struct tally {
    int64_t self, total;
    bool is_reached;         /* by a stack with weight */
    uint32_t times_on_stack; /* only while it is being counted */
};

/* A group for each location. */
struct grouping grouping_by_location(const struct code *code);
/* Groups are numbered as functions are, or as the texts of the paths. */
struct grouping grouping_by_function(const struct code *code);
struct grouping grouping_by_file(const struct code *code);
struct grouping grouping_by_library(const struct code *code);
void grouping_free(struct grouping *grouping);

/* Each gives a new array by group, from weights by callsite. */
struct tally *tally_groups(const struct callsites *callsites, const int64_t *weights,
                           const struct grouping *grouping);
int64_t *tally_self(const struct callsites *callsites, const int64_t *weights,
                    const struct grouping *grouping);
