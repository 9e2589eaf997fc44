#include "unwind/registers.h"

void unwind_registers_from_context(struct unwind_registers *registers, const ucontext_t *context)
{
    const mcontext_t *machine = &context->uc_mcontext;
    registers->known = 0;
#if defined(__x86_64__)
    static const uint8_t by_dwarf_number[UNWIND_REGISTERS] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
    };
    for (unsigned i = 0; i < UNWIND_REGISTERS; i++)
        unwind_set_register(registers, i, (uint64_t)machine->gregs[by_dwarf_number[i]]);
    registers->pc = (uint64_t)machine->gregs[REG_RIP];
#else
    for (unsigned i = 0; i <= UNWIND_RA; i++)
        unwind_set_register(registers, i, machine->regs[i]);
    unwind_set_register(registers, UNWIND_SP, machine->sp);
    registers->pc = machine->pc;
#endif
}
