/* Walks a stack against the mappings of its process. */
#pragma once

#include "stacks/space.h"

/* Deeper stacks are cut. */
enum { MOST_FRAMES = 65536 };

struct stack_memory {
    const uint8_t *copy; /* of the stack from the sp on */
    size_t copy_size;
    /* The stack that a signal interrupted, where its handler runs on another. May be empty. */
    const uint8_t *other;
    uint64_t other_address, other_size;
    pid_t stopped_thread; /* if not 0, what the copy lacks is read from this thread's memory */
};

/* Of a frame that a walk gave; NULL in generated code. */
static inline struct place *place_of(const struct unwind_frame *frame)
{
    return (struct place *)(uintptr_t)frame->cookie;
}

/* `frames` has room for MOST_FRAMES. */
struct unwind_result space_walk(struct space *space, struct unwind_registers *registers,
                                const struct stack_memory *memory, struct unwind_frame *frames);
/* If this ends with UNWIND_TOO_DEEP, `registers` are those of the frame that did not fit. */
struct unwind_result space_walk_some(struct space *space, struct unwind_registers *registers,
                                     const struct stack_memory *memory, struct unwind_frame *frames,
                                     size_t capacity);
