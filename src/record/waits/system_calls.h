/* What a blocked thread waits for, by the system call that it is in. */
#pragma once

#include "record/waits/wait.h"

#include <sys/types.h>

enum { SYSTEM_CALL_ARGUMENTS = 6 };

struct system_call {
    long number; /* negative outside any, as in a page fault */
    uint64_t arguments[SYSTEM_CALL_ARGUMENTS];
    uint64_t sp, pc;
};

/* Reads a line of /proc/PID/syscall. False if it is not that of a blocked thread. */
bool system_call_parse(const char *line, struct system_call *call);
/* The same from the file. If that cannot be read errno says why, and otherwise it is 0. */
bool system_call_read(pid_t pid, pid_t tid, struct system_call *call);

/* NULL if it is none that tare knows to block. */
const char *system_call_name(const struct system_call *call);
/* `is_thread` says whether the value that a futex waits on is the id of a thread of the process. */
enum wait_kind system_call_kind(const struct system_call *call, bool is_thread);
