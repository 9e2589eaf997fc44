/* Takes the words of a line apart. Each `take` moves past what it takes, and the blanks before. */
#pragma once

#include "base/input.h"
#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* With a NUL, and without the blanks at its end. The caller frees it. */
static inline char *line_copy(const struct input_line *line)
{
    size_t size = line->size;
    while (size > 0 && isblank((unsigned char)line->text[size - 1]))
        size--;
    return mem_printf("%.*s", (int)size, line->text);
}

static inline const char *after_blanks(const char *text)
{
    return text + strspn(text, " \t");
}

static inline bool is_blank_or_comment(const char *line)
{
    line = after_blanks(line);
    return !*line || *line == '#';
}

/* Where the first line starts that is neither, in a text of many lines. */
static inline const char *after_comments(const char *text)
{
    text += strspn(text, " \t\r\n");
    while (*text == '#') {
        text += strcspn(text, "\r\n");
        text += strspn(text, " \t\r\n");
    }
    return text;
}

static inline bool take_word(const char **at, const char *word)
{
    const char *start = after_blanks(*at);
    if (!starts_with(start, word))
        return false;
    *at = start + strlen(word);
    return true;
}

static inline bool take_number(const char **at, int base, uint64_t *number)
{
    const char *start = after_blanks(*at);
    char *end;
    errno = 0;
    *number = strtoull(start, &end, base);
    *at = end;
    return isxdigit((unsigned char)*start) && end > start && errno == 0;
}
