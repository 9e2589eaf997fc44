#include "wire/text.h"

#include <string.h>

void wire_text_add_bytes(struct wire_text *text, const char *bytes, size_t size)
{
    if (text->length + size < text->capacity) {
        memcpy(text->bytes + text->length, bytes, size);
        text->bytes[text->length + size] = '\0';
    }
    text->length += size;
}

void wire_text_add(struct wire_text *text, const char *string)
{
    wire_text_add_bytes(text, string, strlen(string));
}

void wire_text_add_number(struct wire_text *text, uint64_t number, unsigned base)
{
    char digits[20];
    size_t first = sizeof digits;
    do {
        digits[--first] = "0123456789abcdef"[number % base];
        number /= base;
    } while (number);
    wire_text_add_bytes(text, digits + first, sizeof digits - first);
}

uint64_t wire_read_number(const char **text)
{
    uint64_t number = 0;
    for (; **text >= '0' && **text <= '9'; ++*text)
        number = number * 10 + (uint64_t)(**text - '0');
    return number;
}

const char *wire_after_prefix(const char *string, const char *prefix)
{
    while (*prefix) {
        if (*string++ != *prefix++)
            return NULL;
    }
    return string;
}

const char *wire_basename(const char *path)
{
    const char *name = path;
    for (; *path; path++) {
        if (*path == '/')
            name = path + 1;
    }
    return name;
}
