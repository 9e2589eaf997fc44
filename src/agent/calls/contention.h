/* Works out how much waiting each holder of a lock caused, without a cost to locks that nobody
 * waits for. Async-signal-safe and free of locks. */
#pragma once

#include "agent/calls/state.h"
#include "agent/hash.h"

static inline struct queue *contention_queue(const void *lock)
{
    return &process_state->queues[hash_slot((uint64_t)lock, QUEUES)];
}

/* NULL if another lock has the queue just now; then nobody is blamed for this wait. */
struct queue *contention_join(const void *lock, int64_t now);
void contention_leave(struct queue *queue, int64_t now, bool has_lock);

int64_t contention_settle(struct queue *queue, const void *lock);

/* For the holder, just before it lets go: the time that threads have waited since the last holder
 * did. */
static inline int64_t contention_caused(const void *lock)
{
    if (!process_state)
        return 0;
    struct queue *queue = contention_queue(lock);
    return atomic_load_explicit(&queue->balance, memory_order_relaxed)
               ? contention_settle(queue, lock)
               : 0;
}
