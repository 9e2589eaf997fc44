/* Stops one thread with ptrace, and lets it go on as if nothing had happened. */
#pragma once

#include "unwind/registers.h"

#include <sys/types.h>

struct paused_thread {
    pid_t tid;
    int signal; /* that it was about to receive */
    struct unwind_registers registers;
};

/* Returns 0 or an errno: ETIMEDOUT for a thread in a wait that cannot be interrupted, ENOEXEC for a
 * 32-bit one. */
int pause_thread(pid_t tid, struct paused_thread *paused);
void resume_thread(const struct paused_thread *paused);
