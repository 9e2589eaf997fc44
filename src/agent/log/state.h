/* A process's side of one annex of logs: that of the heap, or that of devices. */
#pragma once

#include "agent/channel.h"
#include "agent/clock.h"
#include "wire/log.h"

struct desk;

/* A thread has one of these for each set of logs. */
struct seat {
    struct desk *desk; /* NULL while it is in use */
    bool may_keep_one;
};

/* The kernel wipes this in the child of every kind of fork. So a child that fork's handlers never
 * ran in records nothing, and cannot write to its parent's logs. */
struct log_set {
    const struct wire_header *_Atomic header; /* NULL if nothing is recorded in these logs */
    struct wire_log_annex *_Atomic annex;
    struct desk *_Atomic desks;
    bool was_forked;
    atomic_bool has_several_desks;
    /* One more than the annex's `released` when a wait for room was last in vain. */
    _Atomic uint64_t gave_up_at;
};

extern atomic_bool log_ticks_are_cycles __attribute__((visibility("hidden")));

static inline enum wire_state log_state(const struct log_set *process)
{
    const struct wire_header *header = process ? process->header : NULL;
    return header && !channel_is_left ? header->state : WIRE_CLOSED;
}

static inline int64_t log_ticks(void)
{
    if (!atomic_load_explicit(&log_ticks_are_cycles, memory_order_relaxed))
        return clock_now();
#if defined(__x86_64__)
    return (int64_t)__builtin_ia32_rdtsc();
#else
    int64_t ticks;
    __asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks) : : "memory");
    return ticks;
#endif
}
