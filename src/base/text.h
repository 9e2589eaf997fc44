/* Small tests on strings. */
#pragma once

#include <stdbool.h>
#include <string.h>
#include <strings.h>

static inline bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* NULL ends the starts. */
static inline bool starts_with_any(const char *text, const char *const *starts)
{
    for (; *starts; starts++) {
        if (starts_with(text, *starts))
            return true;
    }
    return false;
}

static inline bool starts_with_caseless(const char *text, const char *start)
{
    return strncasecmp(text, start, strlen(start)) == 0;
}

/* The rest of a text that starts so, and otherwise NULL. */
static inline const char *text_after(const char *text, const char *start)
{
    return starts_with(text, start) ? text + strlen(start) : NULL;
}

/* The same, but otherwise all of it. */
static inline const char *text_without(const char *text, const char *start)
{
    return starts_with(text, start) ? text + strlen(start) : text;
}

static inline bool ends_with(const char *text, size_t length, const char *ending)
{
    size_t size = strlen(ending);
    return length >= size && memcmp(text + length - size, ending, size) == 0;
}

/* To sort an array of strings. */
static inline int compare_strings(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}
