#include "unwind/registers.h"

size_t unwind_context_offset(unsigned number)
{
#if defined(__x86_64__)
    static const uint8_t by_dwarf_number[UNWIND_REGISTERS] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
    };
    return offsetof(ucontext_t, uc_mcontext.gregs) + by_dwarf_number[number] * sizeof(greg_t);
#else
    /* The sp and the pc follow x30, as their DWARF numbers do. */
    return offsetof(ucontext_t, uc_mcontext.regs) + number * sizeof(uint64_t);
#endif
}

void unwind_registers_from_context(struct unwind_registers *registers, const ucontext_t *context)
{
    registers->known = 0;
    for (unsigned number = 0; number < UNWIND_REGISTERS; number++) {
        uint64_t word;
        __builtin_memcpy(&word, (const char *)context + unwind_context_offset(number), sizeof word);
        unwind_set_register(registers, number, word);
    }
    registers->pc = registers->value[UNWIND_PC];
}
