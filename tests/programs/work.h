/* Work for test programs, measured on the thread's CPU clock so that a busy machine changes
 * nothing. It is inlined: the samples land in the function that calls burn(). */
#pragma once

#include <stdint.h>
#include <time.h>

/* Keeps a function whole, under its own name, and on the stack while its last callee runs. */
#ifdef __clang__
#define FRAME __attribute__((noinline, disable_tail_calls))
#else
#define FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif

#define INLINED static inline __attribute__((always_inline))

/* About a nanosecond a step. */
INLINED void spin(uint64_t steps)
{
    uint64_t state = steps;
    while (steps--) {
        state = state * 3 + 1;
        __asm__ volatile("" : "+r"(state));
    }
}

INLINED double thread_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

INLINED void burn(double seconds)
{
    double end = thread_seconds() + seconds;
    while (thread_seconds() < end)
        spin(300000);
}
