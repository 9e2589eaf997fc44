/* One step from a frame to its caller. Internal to the unwinder. */
#pragma once

#include "unwind/walk.h"

struct walker {
    const struct unwind_target *target;
    struct unwind_registers *registers;
    bool interrupted; /* the pc is the next instruction to run, not a return address */
    bool is_on_chain; /* the frame pointer came from a frame record */
};

/* What a step returns when there is a caller; anything else ends the walk. */
#define UNWIND_GOES_ON ((enum unwind_end)0)

static inline bool walker_read(const struct walker *walker, uint64_t address, uint64_t *word)
{
    const struct unwind_target *target = walker->target;
    uint64_t offset = address - target->window_address;
    if (offset < target->window_size && target->window_size - offset >= sizeof *word) {
        __builtin_memcpy(word, target->window + offset, sizeof *word);
        return true;
    }
    return target->read_word && target->read_word(target->context, address, word);
}

static inline bool walker_register(const struct walker *walker, uint64_t number, uint64_t *value)
{
    if (number >= UNWIND_REGISTERS || !(walker->registers->known >> number & 1))
        return false;
    *value = walker->registers->value[number];
    return true;
}

static inline void walker_forget(const struct walker *walker, unsigned number)
{
    walker->registers->known &= ~(UINT64_C(1) << number);
}

/* Moves on to the caller that `return_address` lies in. */
void walker_return_to(struct walker *walker, uint64_t return_address);

enum unwind_end step_by_rule(struct walker *walker, const struct unwind_rule *rule);
/* For code that has no rule: by what its instructions show, or else by the frame pointer. */
enum unwind_end step_without_rule(struct walker *walker);
enum unwind_end step_by_frame_pointer(struct walker *walker);

/* Evaluates the expression of `recovery`. `cfa` starts on the stack, unless it is NULL. */
enum unwind_end evaluate_expression(const struct walker *walker, const struct unwind_rule *rule,
                                    const struct unwind_recovery *recovery, const uint64_t *cfa,
                                    uint64_t *result);
