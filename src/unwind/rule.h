/* How to get from a frame to its caller: the compiled form of one row of call frame information. */
#pragma once

#include "unwind/registers.h"

#include <stddef.h>

enum unwind_how {
    UNWIND_AT_OFFSET,     /* saved at CFA + operand */
    UNWIND_IS_OFFSET,     /* is CFA + operand */
    UNWIND_IN_REGISTER,   /* is in register `operand` */
    UNWIND_AT_EXPRESSION, /* saved where the expression says */
    UNWIND_IS_EXPRESSION, /* is what the expression says */
    UNWIND_UNDEFINED,
    UNWIND_UNCHANGED, /* only while compiling: a rule leaves such registers out */
};

/* An expression is `length` bytes, `operand` bytes into the rule's section. */
struct unwind_recovery {
    int32_t operand;
    uint16_t length;
    uint8_t number; /* of the register */
    uint8_t how;
};

enum unwind_rule_flag {
    UNWIND_OUTERMOST = 1,      /* the thread's entry */
    UNWIND_SIGNAL_FRAME = 2,   /* the caller was interrupted, so its pc is no return address */
    UNWIND_ONLY_OFFSETS = 4,   /* every recovery is UNWIND_AT_OFFSET, so their order is free */
    UNWIND_SWITCHES_STACK = 8, /* follow the frame pointer if it can be read, else end here */
};

struct unwind_rule {
    const uint8_t *section;
    uint64_t function_start; /* in the binary's own addresses */
    uint32_t function_size;
    uint8_t flags;
    uint8_t count;
    /* Register `number` plus `operand` (UNWIND_IS_OFFSET), or UNWIND_IS_EXPRESSION. */
    struct unwind_recovery cfa;
    /* Only `count` of them exist: a cache may keep just unwind_rule_size() bytes of a rule. */
    struct unwind_recovery recoveries[UNWIND_REGISTERS];
};

static inline size_t unwind_rule_size(const struct unwind_rule *rule)
{
    return offsetof(struct unwind_rule, recoveries) + rule->count * sizeof rule->recoveries[0];
}
