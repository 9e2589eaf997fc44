/* What this machine lets this user record. Each finding comes from trying it. */
#pragma once

#include "record/findings.h"

#include <stdbool.h>

/* Returns whether either sampler works. */
bool doctor_examine(struct findings *findings);
