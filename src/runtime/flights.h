/* The latency pairs of one name that have begun and not ended. All threads share them, and take a
 * lock only to make more room. Whatever fails here has been counted as a lost event. */
#pragma once

#include "tare.h"

#include <stdbool.h>

struct flights *flights_named(tare_name_t name);

/* `began` must be above 0. */
bool flights_add(struct flights *flights, uint64_t id, int64_t began);

/* When it began, or 0 if it is not there. */
int64_t flights_remove(struct flights *flights, uint64_t id);
