#include "agent/causal/spinning.h"

#include "agent/hash.h"
#include "agent/pages.h"
#include "unwind/registers.h"

enum {
    LOOP_BYTES = 32,
    SURE = 2,
    MOST_SURE = 6,
};

static __thread struct {
    uint64_t last_pc, last_state;
    uint64_t low, high; /* the pcs of the loop that is most likely to be a wait */
    int certainty;
} seen;

/* The instruction by which a wait spares the processor is slow, so most ticks come right after it.
 */
static bool follows_a_pause(uint64_t pc)
{
#if defined(__x86_64__)
    const uint16_t pause = 0x90f3;
    uint16_t before;
    return probe_copy(&(struct probe){0}, &before, pc - sizeof before, sizeof before) &&
           before == pause;
#else
    const uint32_t yield = 0xd503203f, wait_for_event = 0xd503205f, barrier = 0xd5033fdf;
    uint32_t before;
    return probe_copy(&(struct probe){0}, &before, pc - sizeof before, sizeof before) &&
           (before == yield || before == wait_for_event || before == barrier);
#endif
}

static uint64_t state_of(const struct unwind_registers *registers)
{
    uint64_t state = 0;
    for (unsigned i = 0; i < UNWIND_REGISTERS; i++) {
        if (i != UNWIND_PC)
            state = (state ^ registers->value[i]) * HASH_GOLDEN_RATIO;
    }
    return state;
}

static bool is_near(uint64_t pc, uint64_t other)
{
    return pc - other + LOOP_BYTES <= 2 * LOOP_BYTES;
}

static bool is_in_loop(uint64_t pc)
{
    return pc >= seen.low && pc <= seen.high;
}

/* A loop that leaves all registers as they were for a whole period is getting nowhere. */
static void note_standstill(uint64_t pc)
{
    if (!is_near(pc, seen.low) && seen.certainty-- > 0)
        return;
    if (!is_near(pc, seen.low)) {
        seen.low = seen.high = pc;
        seen.certainty = 0;
    }
    seen.low = pc < seen.low ? pc : seen.low;
    seen.high = pc > seen.high ? pc : seen.high;
    seen.certainty += seen.certainty < MOST_SURE;
}

bool spinning_at(const ucontext_t *context)
{
    struct unwind_registers registers;
    unwind_registers_from_context(&registers, context);
    uint64_t pc = registers.pc, state = state_of(&registers);
    if (state == seen.last_state && is_near(pc, seen.last_pc))
        note_standstill(pc);
    else if (is_in_loop(pc) && is_in_loop(seen.last_pc) && seen.certainty > 0)
        seen.certainty--;
    seen.last_pc = pc;
    seen.last_state = state;
    return (seen.certainty >= SURE && is_in_loop(pc)) || follows_a_pause(pc);
}
