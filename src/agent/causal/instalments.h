/* Spreads dilation over short stretches of work.
 *
 * Threads that hand over to each other more often than they tick would all stall whenever one of
 * them paid for a whole tick. So a stretch from one synchronising call to the next is known by
 * where it starts, and one that recurs often pays its ticks' debts a little at each pass. */
#pragma once

#include "agent/hash.h"

#include <stdbool.h>
#include <stdint.h>

enum { STRETCHES = 32 };

struct stretch {
    int64_t owed_ns, paid_at;
    uint32_t passes; /* since a tick last fell in it */
};

struct instalments {
    struct stretch stretches[STRETCHES];
    uint8_t current;
};

extern __thread struct instalments instalments __attribute__((visibility("hidden")));

/* For a tick in the current stretch. Returns what has to be paid at once. */
int64_t instalments_take_over(int64_t ns);
void instalments_forgive(void);

/* Before a synchronising call. */
static inline bool instalments_are_due(void)
{
    return instalments.stretches[instalments.current].owed_ns > 0;
}

void instalments_pay(void);

/* After it. */
static inline void instalments_begin_stretch(const void *return_address)
{
    uint8_t index = hash_slot((uintptr_t)return_address, STRETCHES);
    instalments.current = index;
    instalments.stretches[index].passes++;
}
