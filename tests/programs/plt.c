/* Calls a trivial function of libc in a loop, so that much of the time is in its PLT stub. */
#include "work.h"

#include <stdlib.h>

FRAME static void through_stub(void)
{
    while (thread_seconds() < 0.25) {
        for (int i = 0; i < 1000000; i++)
            __asm__ volatile("" : : "r"(labs(i)));
    }
}

int main(void)
{
    through_stub();
    return 0;
}
