/* Stands between the user and the launched command: it passes signals on, and collects the exit of
 * the command and of whatever that leaves behind. */
#pragma once

#include "record/launch.h"
#include "wire/slate.h"

#include <stdint.h>

struct supervisor {
    struct inheritance inheritance;
    int signal_fd; /* readable when supervisor_poll() has work */
    bool ignores_hangup, ignores_keyboard;
    bool had_children; /* before the command: those of a shell that became tare */

    pid_t command; /* 0 if tare launched nothing */
    bool has_exited;
    int exit_status;  /* as a shell gives it: 128 + N for the signal N */
    int fatal_signal; /* that ended the command, or 0 */
    int64_t exit_time;
    bool has_children;

    int stop_signal; /* the first one that asked for the end, or 0 */
    int64_t stop_time;
    bool stop_is_from_terminal;

    uint64_t dumps_requested; /* by SIGPROF */
    enum wire_request wish;   /* the latest pause or resume, until the recorder clears it */

    /* If set, it is called for each child that has ended, while /proc still shows that child. */
    void (*last_look)(void *context, pid_t child, const struct rusage *totals);
    void *last_look_context;
};

/* Takes over tare's signals. Call it first, before any thread starts. */
MUST_CHECK struct error *supervisor_start(struct supervisor *supervisor);

/* Deals with the signals that have arrived. */
void supervisor_poll(struct supervisor *supervisor);

/* Takes a child from before supervisor_start() for the command. False if there is no such child. */
bool supervisor_adopt(struct supervisor *supervisor, pid_t command);

/* Before it is launched again. */
void supervisor_forget_command(struct supervisor *supervisor);

/* Whether the user asked for the end and the command has had its time to comply. */
bool supervisor_is_out_of_patience(const struct supervisor *supervisor);

/* Waits for the command's exit or the end of patience, and returns tare's exit status. */
int supervisor_wait(struct supervisor *supervisor);

/* If Ctrl-C killed the command, it now kills tare: only so does a shell stop its script or loop. */
void supervisor_pass_on_interrupt(const struct supervisor *supervisor);
