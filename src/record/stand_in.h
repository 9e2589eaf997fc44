/* A recorder that runs out of memory cannot go on, but whoever started it still waits for the
 * command. So it becomes a new tare, which holds nothing, passes signals on, and waits. */
#pragma once

#include "record/supervisor.h"

/* The new tare's first argument. The second is the command's pid. */
#define STAND_IN_WORD "--stand-in"

/* Has that happen if memory runs out, until it is called with NULL. */
void stand_in_prepare(const struct supervisor *supervisor);

/* The new tare's work. Returns its exit status. */
int stand_in_run(pid_t command);
