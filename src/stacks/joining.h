/* Decides whether the outer frames of a stack may come from memory that was read some time after
 * the sample, while the thread ran on.
 *
 * They may if the same frames were there before the sample too, reaching into the part that was
 * copied with it, and if this thread keeps its outer frames far longer than the time between the
 * two sightings. A thread that changes them quickly could have left and come back, so it gets no
 * join. */
#pragma once

#include "base/vector.h"
#include "unwind/walk.h"

/* What is known of one thread's deep stacks. All zeroes is nothing. */
struct stack_history {
    VECTOR(uint64_t) addresses; /* of the last whole stack, outermost first */
    int64_t unchanged_since, last_seen;
    int64_t previous_life; /* how long the outer frames before these lasted */
};

struct sighting {
    const struct unwind_frame *frames; /* a whole stack, innermost first */
    size_t count;
    size_t copied; /* the innermost frames, which the sample's own copy gives */
    int64_t sampled_at, read_at;
};

/* Takes note of the sighting, and returns whether its outer frames held at the sample. */
bool history_vouches_for(struct stack_history *history, const struct sighting *sighting);
