/* Two profiles in, their comparisons out. rows.h makes a table of them. */
#pragma once

#include "analysis/diff/subject.h"

enum diff_normalize {
    DIFF_NORMALIZE_NONE,
    DIFF_NORMALIZE_TIME,
    DIFF_NORMALIZE_TOTAL,
    DIFF_NORMALIZE_USUAL, /* by time if neither recording lasted until its program's end */
};

struct diff_request {
    struct filter filter; /* without a metric, all that both profiles offer are compared */
    enum diff_key by;
    enum diff_measure ranked_by; /* DIFF_MEASURES leaves it to the subject */
    enum diff_normalize normalize;
    double drift_percent; /* negative for the usual one */
    bool wants_one;       /* only the first comparison */
};

struct diff_request diff_request_new(void);

struct diff_profile {
    struct snapshot *snapshot;
    const char *name;
};

/* All zeroes is an empty one. It lasts no longer than the snapshots. */
struct diff {
    VECTOR(struct comparison) comparisons; /* at least one, after diff_run() */
};

/* Adds facts and remarks to the report, but no rows. Free the result even after a failure. */
MUST_CHECK struct error *diff_run(const struct diff_profile profiles[DIFF_SIDES],
                                  const struct diff_request *request, struct diff *diff,
                                  struct report *report);
void diff_free(struct diff *diff);

/* The row that grew most, if it did so past the noise and by more than `percent` of the whole of
 * BEFORE; otherwise ID_NONE. It may be the whole itself. A new row has grown by what it has more
 * than the largest that is gone. */
uint32_t diff_find_regression(const struct comparison *comparison, double percent);
