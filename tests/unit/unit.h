/* What every unit test needs: cmocka, seeded random numbers, and a check on errors. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"

/* xorshift64*; the state must not be 0. */
static inline uint64_t next_random(uint64_t *state)
{
    *state ^= *state >> 12;
    *state ^= *state << 25;
    *state ^= *state >> 27;
    return *state * UINT64_C(0x2545f4914f6cdd1d);
}

static inline void assert_ok(struct error *error)
{
    if (error) {
        fail_msg("%s", error->message);
        __builtin_unreachable();
    }
}
