/* Steps by a compiled rule. */
#include "unwind/step.h"

/* A step by the frame pointer on AArch64 leaves the sp unknown. The frame pointer then points at
 * its own saved copy, whose distance from the CFA the rule gives. */
static bool cfa_from_frame_record(const struct walker *walker, const struct unwind_rule *rule,
                                  uint64_t *cfa)
{
    for (unsigned i = 0; i < rule->count; i++) {
        const struct unwind_recovery *saved = &rule->recoveries[i];
        if (saved->number == UNWIND_FP && saved->how == UNWIND_AT_OFFSET &&
            walker_register(walker, UNWIND_FP, cfa)) {
            *cfa -= (uint64_t)saved->operand;
            return true;
        }
    }
    return false;
}

static enum unwind_end find_cfa(const struct walker *walker, const struct unwind_rule *rule,
                                uint64_t *cfa)
{
    if (rule->cfa.how == UNWIND_IS_EXPRESSION)
        return evaluate_expression(walker, rule, &rule->cfa, NULL, cfa);
    if (walker_register(walker, rule->cfa.number, cfa)) {
        *cfa += (uint64_t)rule->cfa.operand;
        return UNWIND_GOES_ON;
    }
    if (rule->cfa.number == UNWIND_SP && cfa_from_frame_record(walker, rule, cfa))
        return UNWIND_GOES_ON;
    return UNWIND_UNSUPPORTED;
}

/* Compilers do not mark a register as restored when an epilogue pops it. Its slot is then below
 * the sp, outside a copy of the stack, and the register itself holds the caller's value. */
static inline void restore_from(const struct walker *walker, unsigned number, uint64_t slot,
                                uint64_t sp)
{
    uint64_t word;
    if (walker_read(walker, slot, &word))
        unwind_set_register(walker->registers, number, word);
    else if (slot >= sp)
        walker_forget(walker, number);
}

/* Recoveries that read registers must all see the callee's. */
static void recover_in_general(const struct walker *walker, const struct unwind_rule *rule,
                               uint64_t cfa, uint64_t sp)
{
    struct unwind_registers callee_registers = *walker->registers;
    struct walker callee = {.target = walker->target, .registers = &callee_registers};
    unwind_set_register(walker->registers, UNWIND_SP, cfa);
    for (unsigned i = 0; i < rule->count; i++) {
        const struct unwind_recovery *recovery = &rule->recoveries[i];
        uint64_t value = cfa + (uint64_t)recovery->operand;
        bool found = recovery->how != UNWIND_UNDEFINED;
        if (recovery->how == UNWIND_IN_REGISTER)
            found = walker_register(&callee, (uint64_t)recovery->operand, &value);
        else if (recovery->how == UNWIND_AT_EXPRESSION || recovery->how == UNWIND_IS_EXPRESSION)
            found = evaluate_expression(&callee, rule, recovery, &cfa, &value) == UNWIND_GOES_ON;

        if (!found)
            walker_forget(walker, recovery->number);
        else if (recovery->how == UNWIND_AT_OFFSET || recovery->how == UNWIND_AT_EXPRESSION)
            restore_from(walker, recovery->number, value, sp);
        else
            unwind_set_register(walker->registers, recovery->number, value);
    }
}

enum unwind_end step_by_rule(struct walker *walker, const struct unwind_rule *rule)
{
    if (rule->flags & UNWIND_OUTERMOST)
        return UNWIND_COMPLETE;
    if (rule->flags & UNWIND_SWITCHES_STACK)
        return step_by_frame_pointer(walker) == UNWIND_GOES_ON ? UNWIND_GOES_ON : UNWIND_COMPLETE;

    uint64_t cfa, sp = walker->registers->value[UNWIND_SP];
    enum unwind_end end = find_cfa(walker, rule, &cfa);
    if (end != UNWIND_GOES_ON)
        return end;

    if (rule->flags & UNWIND_ONLY_OFFSETS) {
        unwind_set_register(walker->registers, UNWIND_SP, cfa);
        for (unsigned i = 0; i < rule->count; i++) {
            const struct unwind_recovery *saved = &rule->recoveries[i];
            restore_from(walker, saved->number, cfa + (uint64_t)saved->operand, sp);
        }
        /* Only a signal frame or a context switch, with their wider rules, leaves the stack. */
        if (walker->registers->value[UNWIND_SP] < sp && !(rule->flags & UNWIND_SIGNAL_FRAME))
            return UNWIND_LOOP;
    } else {
        recover_in_general(walker, rule, cfa, sp);
    }

    uint64_t return_address;
    if (!walker_register(walker, UNWIND_RA, &return_address))
        return UNWIND_NO_MEMORY;
    walker_return_to(walker, return_address);
    walker->interrupted = rule->flags & UNWIND_SIGNAL_FRAME;
    return UNWIND_GOES_ON;
}
