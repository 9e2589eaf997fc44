/* Functions with inlines, clones, aliases and assembly, for the symbolizer to name. */
#include "mix.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__asm__(".pushsection .text\n"
        ".globl sizeless_routine, sized_routine\n"
        "sizeless_routine: nop; nop; nop; ret\n"
        ".type sized_routine, %function\n"
        "sized_routine: nop\n"
        "label_within: ret\n"
        ".size sized_routine, . - sized_routine\n"
        ".fill 16, 1, 0\n"
        ".popsection");

int __internal_twice(int number);
int twice(int number) __attribute__((weak, alias("__internal_twice")));

__attribute__((noinline)) int __internal_twice(int number)
{
    return 2 * number;
}

__attribute__((noinline)) static unsigned cloned(const char *text, unsigned rounds)
{
    unsigned hash = 0;
    for (unsigned i = 0; i < rounds; i++)
        hash = mix(hash, text[i % strlen(text)]);
    if (hash == 12345) {
        fprintf(stderr, "%s\n", text);
        abort();
    }
    return hash;
}

int main(int count, char **arguments)
{
    unsigned hash = cloned(arguments[0], 1000);
    for (int i = 0; i < count; i++)
        hash += mix(hash, (char)twice(i)) + hash_text(arguments[i]);
    printf("%u\n", hash);
    return 0;
}
