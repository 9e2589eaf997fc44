/* Tells the recorder what threads are called. */
#pragma once

#include "wire/records.h"

/* The calling thread's name. Async-signal-safe. */
void names_get(char name[WIRE_NAME_BYTES]);
/* Sends it if it has changed, which it can without a hook, through /proc. Async-signal-safe. */
void names_check(void);
