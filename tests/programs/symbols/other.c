/* A second unit, with a function that the linker may discard. */
#include "mix.h"

#define FOUR_TIMES(statement) statement statement statement statement

/* Long enough that, left at address 0 in the DWARF, it would lie over code that was kept. */
unsigned never_called(const char *text)
{
    unsigned hash = 0;
    FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(hash = mix(mix(hash, *text), text[1]); text++;))) // NOLINT
    return hash;
}

unsigned hash_text(const char *text)
{
    unsigned hash = 1;
    while (*text)
        hash = mix(hash, *text++);
    return hash;
}
