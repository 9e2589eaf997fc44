/* The calling thread's CPU-time timer, and the samples that it takes. All async-signal-safe. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <ucontext.h>

/* Ignored by default, so a stray one ends no program. */
#define TIMER_SIGNAL SIGURG

void timer_start(void);
void timer_stop(void);
/* In the child of a fork, which inherits no timer. */
void timer_forget(void);
/* While the signal is really blocked, where the program could find the timer's among its own. */
void timer_pause(void);
void timer_resume(void);
bool timer_is_paused(void);

bool timer_sent(const siginfo_t *signal);
void timer_expired(const siginfo_t *signal, const ucontext_t *context);
