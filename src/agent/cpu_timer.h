/* A timer on the calling thread's CPU time, which sends it TIMER_SIGNAL. The kernel looks at such
 * timers only at its tick. Async-signal-safe. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

bool cpu_timer_create(int *id);
/* Both are under a second. With zeroes it rests. */
void cpu_timer_set(int id, int64_t first_ns, int64_t interval_ns);
void cpu_timer_delete(int id);
bool cpu_timer_sent(const siginfo_t *signal);
