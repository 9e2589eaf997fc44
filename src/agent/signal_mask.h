/* Keeps the timer's signal unblocked, while the program sees the mask that it set. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

/* What a thread's real mask does not show. */
struct mask_pretence {
    bool blocked;
    /* The other signals that were blocked with it. sigreturn, siglongjmp and bare system calls set
     * the mask behind our back, so the pretence holds only while these are still blocked. */
    uint64_t companions;
};

struct mask_pretence mask_get_pretence(void);
/* For a new thread or program, with the pretence of the thread that made it. */
void mask_adopt(struct mask_pretence inherited);

/* In the handler, for a signal of the program's own. If the program has it blocked, this leaves it
 * pending, with the signal really blocked, and returns true. */
bool mask_hold_back(siginfo_t *signal, ucontext_t *context);

/* Makes the real mask the program's, for another program to inherit. Pass what it returns to
 * mask_conceal afterwards. */
bool mask_reveal(void);
void mask_conceal(bool revealed);

/* The kernel's 64 signals, which are all that a ucontext_t holds. */
static inline uint64_t *mask_bits(const sigset_t *set)
{
    return (uint64_t *)set;
}

static inline uint64_t mask_bit(int number)
{
    return UINT64_C(1) << (number - 1);
}

/* Changes the real mask and returns the old one. */
uint64_t mask_change(int how, uint64_t bits);
