/* Reading UTF-8 that may be invalid. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define UTF8_REPLACEMENT "\xef\xbf\xbd"
#define UTF8_INVALID UINT32_MAX

/* Reads the character at the start of `size` bytes (at least 1) and returns its length. A byte that
 * starts no valid character has length 1 and the code UTF8_INVALID. */
size_t utf8_decode(const char *text, size_t size, uint32_t *code);

/* Whether a terminal would obey it, or reorder the line for it, rather than show it. */
static inline bool unicode_is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}
