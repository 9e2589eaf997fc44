#include "stacks/joining.h"

/* Outer frames must last this many times as long as the gap in which they were not seen. */
enum { SAFETY_FACTOR = 4 };

/* The outermost frame of the copy must match too: that is the overlap. */
static bool has_same_outer_frames(const struct stack_history *history,
                                  const struct sighting *sighting)
{
    size_t outer = sighting->count - sighting->copied + (sighting->copied > 1);
    if (outer > history->addresses.count)
        return false;
    for (size_t i = 0; i < outer; i++) {
        if (history->addresses.items[i] != sighting->frames[sighting->count - 1 - i].address)
            return false;
    }
    return true;
}

bool history_vouches_for(struct stack_history *history, const struct sighting *sighting)
{
    int64_t now = GREATEST(sighting->read_at, history->last_seen);
    int64_t gap_start = LEAST(history->last_seen, sighting->sampled_at);
    if (!has_same_outer_frames(history, sighting)) {
        history->previous_life = history->last_seen - history->unchanged_since;
        history->unchanged_since = now;
    }
    history->last_seen = now;
    vector_resize(&history->addresses, sighting->count);
    for (size_t i = 0; i < sighting->count; i++)
        history->addresses.items[i] = sighting->frames[sighting->count - 1 - i].address;

    int64_t life = GREATEST(now - history->unchanged_since, history->previous_life);
    return history->unchanged_since <= sighting->sampled_at &&
           (now - gap_start) * SAFETY_FACTOR <= life;
}
