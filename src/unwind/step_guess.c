/* Steps where there is no rule: generated code, PLT stubs (lld and mold describe none), signal
 * trampolines, and programs built without unwind tables. */
#include "unwind/step.h"

enum { WORD = 8, LONGEST_FRAMELESS_FUNCTION = 4096 };

enum unwind_end step_by_frame_pointer(struct walker *walker)
{
    uint64_t fp, caller_fp, return_address;
    if (!walker_register(walker, UNWIND_FP, &fp))
        return UNWIND_NO_RULE;
    /* Both ABIs end the chain with 0. Code that keeps no chain often just leaves the 0 there. */
    if (fp == 0)
        return walker->is_on_chain ? UNWIND_COMPLETE : UNWIND_NO_RULE;
    if (fp % WORD != 0 || fp < walker->registers->value[UNWIND_SP])
        return UNWIND_NO_RULE;
    if (!walker_read(walker, fp, &caller_fp) || !walker_read(walker, fp + WORD, &return_address))
        return UNWIND_NO_MEMORY;
    walker->registers->known = 0;
    unwind_set_register(walker->registers, UNWIND_FP, caller_fp);
    unwind_set_register(walker->registers, UNWIND_SP, fp + 2 * WORD);
#if defined(__aarch64__)
    /* The record may lie anywhere in the frame, so that is only a lower bound. */
    walker_forget(walker, UNWIND_SP);
#endif
    walker_return_to(walker, return_address);
    walker->is_on_chain = true;
    return UNWIND_GOES_ON;
}

#if defined(__x86_64__)

enum { CALL_SIZE = 5 };

static const uint64_t mov_sigreturn_syscall = 0x0f0000000fc0c748;     /* mov $15,%rax; syscall */
static const uint64_t mov_sigreturn_syscall_short = 0x050f0000000fb8; /* with %eax */
static const uint64_t push_rbp = 0x55, ret = 0xc3, call_relative = 0xe8, endbr64 = 0xfa1e0ff3;
static const uint64_t mov_rsp_rbp = 0xe58948, mov_rsp_rbp_reversed = 0xec8b48;
static const uint64_t jmp_indirect = 0x25ff, bnd_jmp_indirect = 0x25fff2, mov_r11d = 0xbb41;

/* Whether the bytes of `code`, in memory order, begin with the `size` low bytes of `pattern`. */
static bool begins(uint64_t code, uint64_t pattern, unsigned size)
{
    return (code ^ pattern) << (64 - 8 * size) == 0;
}

static bool is_signal_return(uint64_t code)
{
    return code == mov_sigreturn_syscall || begins(code, mov_sigreturn_syscall_short, 7);
}

/* At a function's first or last instruction, or in a PLT stub, nothing is pushed. */
static bool has_pushed_nothing(uint64_t code)
{
    bool is_mold_stub = begins(code, mov_r11d, 2) && begins(code >> 48, jmp_indirect, 2);
    return begins(code, push_rbp, 1) || begins(code, ret, 1) || begins(code, endbr64, 4) ||
           begins(code, jmp_indirect, 2) || begins(code, bnd_jmp_indirect, 3) || is_mold_stub;
}

/* Compilers give a leaf function no frame even when told to keep frame pointers. It shows by the
 * top of the stack: a return address, after a call to just before the pc, where no frame is made.
 */
static bool is_frameless_leaf(const struct walker *walker, uint64_t top_of_stack)
{
    const struct unwind_target *target = walker->target;
    struct unwind_place place;
    uint64_t call, entry_code;
    if (!target->find_place(target->context, top_of_stack - 1, &place) ||
        !walker_read(walker, top_of_stack - CALL_SIZE, &call) || !begins(call, call_relative, 1))
        return false;
    uint64_t entry = top_of_stack + (uint64_t)(int32_t)(call >> 8);
    if (walker->registers->pc - entry >= LONGEST_FRAMELESS_FUNCTION ||
        !walker_read(walker, entry, &entry_code))
        return false;
    return !begins(begins(entry_code, endbr64, 4) ? entry_code >> 32 : entry_code, push_rbp, 1);
}

/* Steps out of a frame that has not set its frame pointer, if this is one. */
static bool step_frameless(struct walker *walker, uint64_t code)
{
    uint64_t slot = walker->registers->value[UNWIND_SP], return_address;
    bool pushed_rbp = begins(code, mov_rsp_rbp, 3) || begins(code, mov_rsp_rbp_reversed, 3);
    if (pushed_rbp)
        slot += WORD;
    if (!walker_read(walker, slot, &return_address))
        return false;
    if (!pushed_rbp && !has_pushed_nothing(code) && !is_frameless_leaf(walker, return_address))
        return false;
    unwind_set_register(walker->registers, UNWIND_SP, slot + WORD);
    walker_return_to(walker, return_address);
    return true;
}

enum { CONTEXT_OFFSET = 0 };

#else

static const uint64_t mov_sigreturn_svc = 0xd4000001d2801168; /* mov x8, #139; svc #0 */

static bool is_signal_return(uint64_t code)
{
    return code == mov_sigreturn_svc;
}

/* At a return, in a PLT stub or before the frame record is stored, the link register is good. */
static bool has_no_frame_record(uint64_t code)
{
    static const struct {
        uint32_t mask, value;
    } instructions[] = {
        {0xffffffff, 0xd65f03c0}, /* ret */
        {0xffffffff, 0xd503233f}, /* paciasp */
        {0xffffffff, 0xd503245f}, /* bti c */
        {0xffc07fff, 0xa9807bfd}, /* stp x29, x30, [sp, #-N]! */
        {0x9f00001f, 0x90000010}, /* adrp x16, PAGE */
        {0xffc003ff, 0xf9400211}, /* ldr x17, [x16, #N] */
        {0xffc003ff, 0x91000210}, /* add x16, x16, #N */
        {0xffffffff, 0xd61f0220}, /* br x17 */
    };
    for (size_t i = 0; i < sizeof instructions / sizeof instructions[0]; i++) {
        if (((uint32_t)code & instructions[i].mask) == instructions[i].value)
            return true;
    }
    return false;
}

enum { INSTRUCTION = 4 };

/* A leaf function stores no frame record. It shows by the link register: it follows a call to just
 * before the pc, and is not what the newest record holds. */
static bool is_frameless_leaf(const struct walker *walker, uint64_t link)
{
    const uint32_t bl_mask = 0xfc000000, bl = 0x94000000;
    uint64_t call, fp, recorded;
    if (!walker_read(walker, link - INSTRUCTION, &call) || ((uint32_t)call & bl_mask) != bl)
        return false;
    uint64_t entry = link - INSTRUCTION + (uint64_t)((int32_t)((uint32_t)call << 6) >> 4);
    uint64_t pc = walker->registers->pc;
    bool is_own_call = entry <= link && link <= pc;
    if (pc - entry >= LONGEST_FRAMELESS_FUNCTION || is_own_call)
        return false;
    return !walker_register(walker, UNWIND_FP, &fp) || !walker_read(walker, fp + WORD, &recorded) ||
           recorded != link;
}

/* Steps out of a frame that has stored no frame record, if this is one. */
static bool step_frameless(struct walker *walker, uint64_t code)
{
    uint64_t link;
    if (!walker_register(walker, UNWIND_RA, &link) ||
        (!has_no_frame_record(code) && !is_frameless_leaf(walker, link)))
        return false;
    walker_return_to(walker, link);
    return true;
}

enum { CONTEXT_OFFSET = 128 }; /* the kernel puts a siginfo_t first */

#endif

/* The interrupted code's registers lie in the ucontext_t that the kernel put on the stack. */
static enum unwind_end step_through_signal(struct walker *walker, uint64_t context_address)
{
    struct unwind_registers *registers = walker->registers;
    registers->known = 0;
    for (unsigned number = 0; number < UNWIND_REGISTERS; number++) {
        uint64_t word;
        if (!walker_read(walker, context_address + unwind_context_offset(number), &word))
            return UNWIND_NO_MEMORY;
        unwind_set_register(registers, number, word);
    }
    registers->pc = registers->value[UNWIND_PC];
    walker->interrupted = true;
    return UNWIND_GOES_ON;
}

enum unwind_end step_without_rule(struct walker *walker)
{
    uint64_t code, sp;
    if (walker_read(walker, walker->registers->pc, &code) &&
        walker_register(walker, UNWIND_SP, &sp)) {
        if (is_signal_return(code))
            return step_through_signal(walker, sp + CONTEXT_OFFSET);
        if (walker->interrupted && step_frameless(walker, code))
            return UNWIND_GOES_ON;
    }
    return step_by_frame_pointer(walker);
}
