/* What the timer sampler's test programs share. Most do one of several things, by their first
 * argument. */
#pragma once

#include "work.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition);                \
            exit(99);                                                                              \
        }                                                                                          \
    } while (0)

/* The calling thread's CPU time as ticks count it. Reading the exact clock lets a busy machine
 * switch threads between two ticks, so that a thread which does it often escapes most ticks. */
INLINED double tick_seconds(void)
{
#ifdef EXACT_CLOCK
    return thread_seconds();
#endif
    const clockid_t own_profiling_clock = -4;
    struct timespec now;
    clock_gettime(own_profiling_clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Like burn(), by that clock. */
INLINED void toil(double seconds)
{
    double end = tick_seconds() + seconds;
    while (tick_seconds() < end)
        spin(300000);
}

struct mode {
    const char *name;
    void (*run)(void);
};

// clang-format off
#define MODE(function) {#function, function}
// clang-format on

#define MAIN(...)                                                                                  \
    int main(int count, char **arguments)                                                          \
    {                                                                                              \
        static const struct mode modes[] = {__VA_ARGS__};                                          \
        for (size_t i = 0; count > 1 && i < sizeof modes / sizeof modes[0]; i++) {                 \
            if (strcmp(modes[i].name, arguments[1]) == 0) {                                        \
                modes[i].run();                                                                    \
                return 0;                                                                          \
            }                                                                                      \
        }                                                                                          \
        return 98;                                                                                 \
    }
