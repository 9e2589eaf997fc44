/* For heap graphs: clears away old pointers that would make a lost block seem to be in use. */
#pragma once

#include <stdatomic.h>

extern atomic_bool scrub_is_on __attribute__((visibility("hidden")));

/* If the recorder wants graphs, new blocks are zeroed from now on. Call it after allocator_find. */
void scrub_start(void);
void scrub_stop(void);
/* Zeroes what the functions that the caller has called left on the stack. */
void scrub_stack(void);
