/* The metrics whose weights are stretches of time: 'wall', which is worked out and not stored, and
 * 'off-cpu' where --since or --until may cut a wait in two. */
#pragma once

#include "analysis/selection/weights.h"

bool wall_selects(const struct snapshot *snapshot, const struct filter *filter);

/* Like selection_make(). */
MUST_CHECK struct error *wall_select(struct snapshot *snapshot, const struct filter *filter,
                                     enum selection_key key, struct report *report,
                                     struct selection *selection);
