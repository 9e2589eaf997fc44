/* Builds a string in a given buffer, where stdio and malloc are off limits. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct wire_text {
    char *bytes;
    size_t capacity;
    size_t length; /* that it would have with room enough */
};

static inline bool wire_text_fits(const struct wire_text *text)
{
    return text->length < text->capacity;
}

/* Keeps a NUL after the text for as long as it fits. */
void wire_text_add_bytes(struct wire_text *text, const char *bytes, size_t size);
void wire_text_add(struct wire_text *text, const char *string);
void wire_text_add_number(struct wire_text *text, uint64_t number, unsigned base);

/* Reads decimal digits, and moves past them. */
uint64_t wire_read_number(const char **text);
/* What follows `prefix` in `string`, or NULL if it does not start so. */
const char *wire_after_prefix(const char *string, const char *prefix);
const char *wire_basename(const char *path);
