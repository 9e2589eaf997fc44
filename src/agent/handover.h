/* Passes the agent on to the next program, and tells the recorder where it cannot. Safe in a signal
 * handler and after vfork. */
#pragma once

#include "wire/program.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct program_name {
    int directory;
    const char *path;
    bool searched; /* for in PATH, if it has no slash */
};

struct handover {
    char *const *environment; /* to run the program with; lasts until the thread's next handover */
    const char *path;
    enum wire_obstacle obstacle;
    int64_t time;
    bool is_recorded;
};

struct handover handover_prepare(struct program_name name, char *const *environment);
/* Before an exec, and after one that returned. */
void handover_announce_exec(const struct handover *handover);
void handover_announce_failure(const struct handover *handover);
void handover_announce_spawn(const struct handover *handover, pid_t child);
/* At the end of a thread. */
void handover_free(void);
