/* The fields of a line in /proc/kallsyms or a perf map. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Reads a hexadecimal number, with or without "0x", and the blanks that must follow it. */
static inline bool take_hex_field(const char **text, uint64_t *number)
{
    const char *at = *text;
    if (at[0] == '0' && (at[1] == 'x' || at[1] == 'X'))
        at += 2;
    const char *first_digit = at;
    for (*number = 0; *number >> 60 == 0; at++) {
        char lower = (char)(*at | 0x20);
        if (*at >= '0' && *at <= '9')
            *number = *number << 4 | (uint64_t)(*at - '0');
        else if (lower >= 'a' && lower <= 'f')
            *number = *number << 4 | (uint64_t)(lower - 'a' + 10);
        else
            break;
    }
    if (at == first_digit || (*at != ' ' && *at != '\t'))
        return false;
    while (*at == ' ' || *at == '\t')
        at++;
    *text = at;
    return true;
}
