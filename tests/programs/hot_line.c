/* Spends nearly all of its time on the line that is marked HOT; with an argument, in inlined code.
 */
#include "work.h"

FRAME static uint64_t churn(uint64_t state, uint64_t divisor)
{
    for (int step = 0; step < 100000; step++) {
        state = (state * state + 12345) % divisor * state / divisor + state; /* HOT */
    }
    return state;
}

int main(int count, char **words)
{
    (void)words;
    if (count > 1)
        burn(0.4);
    volatile uint64_t state = 1;
    while (thread_seconds() < 0.4)
        state = churn(state, 1000003 + (uint64_t)count);
    return 0;
}
