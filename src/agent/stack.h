/* Takes the calling thread's stack and sends it, as an edit of the one it sent last. Its memory is
 * mapped at the thread's first stack. Async-signal-safe, but not re-entrant. */
#pragma once

#include "unwind/registers.h"
#include "wire/records.h"

/* Fills in `kept`, `end` and the record's head. `began` is when the work for it started, from which
 * `cost_ns` counts. */
void stack_send(const ucontext_t *context, enum wire_kind kind, struct wire_stack *stack,
                int64_t began);
/* For a new process, of which the recorder knows nothing yet. */
void stack_forget(void);
void stack_free(void);
