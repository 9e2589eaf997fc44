/* What the names of runtimes' calls tell, and how closely a host and its device follow each other.
 */
#pragma once

#include "base/clock.h"

#include <stdbool.h>
#include <stdint.h>

/* How far the clocks of a host and its device, or of two aligned ranks, may disagree. */
#define CLOCK_TOLERANCE (20 * MICROSECOND)
/* A call that does not wait by its nature must take this long to count as blocked. */
#define LEAST_BLOCKED (50 * MICROSECOND)
/* A queued task that starts later than this after the one before it waited for something else. */
#define LONGEST_TURN (200 * MICROSECOND)
/* So did a task that starts later than this after its launch returned. */
#define LONGEST_LAUNCH (2 * MILLISECOND)

/* What the host waits for in a call. A copy waits for its own work, and the later two for all. */
enum blocking { BLOCKS_NEVER, BLOCKS_TO_COPY, BLOCKS_TO_FREE, BLOCKS_TO_SYNCHRONISE };

enum call_trait {
    CALL_BLOCKS_IF_SLOW = 1,   /* it depends on an argument or the driver, which no trace tells */
    CALL_RECORDS_AT_START = 2, /* its event marks the end of the work before it */
    CALL_RECORDS_AT_END = 4,   /* or of its own */
    CALL_STARTS_RUNTIME = 8,
    CALL_STOPS_RUNTIME = 16,
    CALL_AWAITS_RECEIVER = 32, /* a send, however short */
};

struct runtime_call {
    uint8_t blocking, traits;
};

/* All zero for a name that tells nothing. It searches a table: ask once for each name. */
struct runtime_call runtime_call_of(const char *name);

static inline enum blocking blocking_of(struct runtime_call call, int64_t dur)
{
    return call.traits & CALL_BLOCKS_IF_SLOW && dur < LEAST_BLOCKED ? BLOCKS_NEVER : call.blocking;
}
