/* Rings the doorbell of an agent that sleeps. See wire/doorbell.h. */
#pragma once

#include "wire/doorbell.h"

#include <stdbool.h>
#include <sys/types.h>

enum doorbell_outcome {
    DOORBELL_NO_AGENT,
    DOORBELL_OUT_OF_REACH,
    DOORBELL_RUNG,
};

/* Moves this thread to the IPC namespace of that process, if it may. Call it before making the
 * memory to share. */
void doorbell_approach(pid_t pid);
/* Whether it is in that namespace, outside which an id means something else. */
bool doorbell_is_near(pid_t pid);

/* Lets a user attach a segment of ours, if that can be done. */
bool doorbell_admit(uid_t user, int id);

/* Its id, or -1. */
int doorbell_find(pid_t pid);
/* False if that segment is something else, or is not ours to attach. */
bool doorbell_ring(int id, struct wire_summons summons);
