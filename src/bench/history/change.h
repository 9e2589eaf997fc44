/* How a metric changed between sittings. Their runs were not interleaved, so however many there
 * are, they cannot tell a change of the program from one of the machine. The interval therefore
 * has a second part, for the drift between sittings. */
#pragma once

#include "bench/history/history.h"

/* Some sittings of one line, oldest first. */
typedef VECTOR(const struct history_sitting *) sitting_list;

/* What sittings must share, beside their machine and the builds of program and tare. */
enum history_grouping {
    GROUP_BY_REVISION,
    GROUP_BY_TAG,
    GROUP_BY_SITTING,
};

extern const char *const history_grouping_names[]; /* NULL ends it */

typedef VECTOR(sitting_list) sitting_groups;

/* In order of their first runs. */
void history_group(const struct history_line *line, enum history_grouping grouping,
                   sitting_groups *groups);
void sitting_groups_free(sitting_groups *groups);

struct history_runs history_pool(const sitting_list *sittings);

/* How much the mean of a sitting varies by itself. */
struct drift {
    double assumed;  /* the share by which two sittings may differ, 19 times in 20 */
    int64_t repeats; /* sittings that repeated another, and so measured it */
    double squares;  /* what they found: the variance of its logarithm, times `repeats` */
    bool is_relative;
    bool heeds_noise; /* noisy runs raise `assumed` */
};

/* `assumed` holds until repeats show otherwise; a negative one is the metric's usual. With
 * `is_relative`, each sitting counts as a multiple of its own baseline, which it must have, and
 * which takes most drift out. */
struct drift history_drift(const struct history_line *line, enum bench_metric metric,
                           enum history_grouping grouping, double assumed, bool is_relative);

/* In percent of BEFORE, with a 95% interval. NAN for what cannot be told. */
struct history_change {
    double before, after; /* the means */
    double percent, low, high;
    bool is_noisy; /* more drift was assumed than is usual */
};

struct history_change history_change(const sitting_list *before, const sitting_list *after,
                                     struct drift drift);

/* "more", "less", "no difference found" or "too few runs". */
const char *history_verdict(const struct history_change *change);
