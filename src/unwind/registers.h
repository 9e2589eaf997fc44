/* A thread's registers, by their DWARF numbers. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

#if defined(__x86_64__)
enum { UNWIND_FP = 6, UNWIND_SP = 7, UNWIND_RA = 16, UNWIND_PC = 16, UNWIND_REGISTERS = 17 };
#elif defined(__aarch64__)
enum { UNWIND_FP = 29, UNWIND_RA = 30, UNWIND_SP = 31, UNWIND_PC = 32, UNWIND_REGISTERS = 33 };
#else
#error "tare runs on x86-64 and AArch64"
#endif

struct unwind_registers {
    uint64_t pc;
    uint64_t value[UNWIND_REGISTERS];
    uint64_t known; /* bit N: value[N] holds */
};

static inline void unwind_set_register(struct unwind_registers *registers, unsigned number,
                                       uint64_t value)
{
    registers->value[number] = value;
    registers->known |= UINT64_C(1) << number;
}

/* The registers of the code that a signal interrupted. Async-signal-safe. */
void unwind_registers_from_context(struct unwind_registers *registers, const ucontext_t *context);

/* Where a ucontext_t holds a register. */
size_t unwind_context_offset(unsigned number);
