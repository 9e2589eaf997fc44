/* Takes the calling thread's stack and sends it, as an edit of the one it sent last. Its memory is
 * mapped at the thread's first stack. Async-signal-safe. */
#pragma once

#include "unwind/registers.h"
#include "wire/records.h"

/* Fills in the record's head, `kept`, `end` and `cost_ns`. */
void stack_send(const ucontext_t *context, enum wire_kind kind, struct wire_stack *stack);
/* For a new process, of which the recorder knows nothing yet. */
void stack_forget(void);
void stack_free(void);
