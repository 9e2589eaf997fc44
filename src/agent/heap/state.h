/* What the threads of a process share. */
#pragma once

#include "agent/log/state.h"
#include "wire/heap.h"

#pragma GCC visibility push(hidden)
/* NULL until the agent has started. */
extern struct log_set *heap_process;
extern struct wire_log_annex *_Atomic heap_annex;
/* A copy, as the program can write over the annex. */
extern struct heap_options {
    _Atomic uint64_t interval_bytes;
} heap_options;
extern __thread struct seat heap_seat;
#pragma GCC visibility pop

static inline enum wire_state heap_state(void)
{
    return log_state(heap_process);
}
