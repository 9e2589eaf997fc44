/* How devices' time divides into computing, communication and the rest, in whole or by step. */
#pragma once

#include "analysis/devices/tasks.h"

/* The bands, and then the wide window and the part of it in which no task at all runs. */
enum { SHARE_WIDE = BAND_KINDS, SHARE_IDLE, SHARE_KINDS };

struct time_shares {
    struct place place;
    int64_t ns[SHARE_KINDS];
};

/* In order of place. Devices that have the same one are summed. */
typedef VECTOR(struct time_shares) share_list;

MUST_CHECK struct error *shares_measure(struct job *job, unsigned by, share_list *list);

/* The part of the wide window with neither computing nor communication. */
static inline int64_t shares_free_wide(const struct time_shares *shares)
{
    int64_t rest = GREATEST(shares->ns[SHARE_WIDE] - shares->ns[BAND_COMPUTING], 0);
    return GREATEST(rest - shares->ns[BAND_EXPOSED], 0);
}
