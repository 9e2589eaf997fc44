#pragma once

#define INLINED static inline __attribute__((always_inline))

unsigned hash_text(const char *text);
unsigned never_called(const char *text);

INLINED unsigned scramble(unsigned hash)
{
    hash *= 2654435761U;
    return hash ^ hash >> 15;
}

INLINED unsigned mix(unsigned hash, char byte)
{
    hash = scramble(hash + (unsigned char)byte);
    return hash % 7 ? hash : scramble(hash + 1);
}
