/* A library with one function, named by the macro WORK. Its constructor works too. */
#include "modes.h"

FRAME static void WORK(void)
{
    toil(0.05);
}

__attribute__((constructor)) FRAME static void set_up(void)
{
    toil(0.02);
}

void run(void);
FRAME void run(void)
{
    WORK();
}
