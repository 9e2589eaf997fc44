#include "record/counters/kernel_text.h"

#include "base/clock.h"
#include "base/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

int64_t figure_times(int64_t figure, int64_t factor)
{
    int64_t product;
    return figure < 0 || __builtin_mul_overflow(figure, factor, &product) ? NO_FIGURE : product;
}

int64_t text_figure(const char *text)
{
    text += strspn(text, " \t");
    if (*text < '0' || *text > '9')
        return NO_FIGURE;
    char *end;
    errno = 0;
    int64_t figure = strtoll(text, &end, 10);
    if (errno)
        return NO_FIGURE;
    return starts_with(end, " kB") ? figure_times(figure, 1024) : figure;
}

/* What follows the key and its separator, or NULL. */
static const char *find_line(const char *text, const char *key)
{
    size_t length = strlen(key);
    for (const char *at = text; (at = strstr(at, key)); at += length) {
        if ((at == text || at[-1] == '\n') && (at[length] == ' ' || at[length] == ':'))
            return at + length + 1;
    }
    return NULL;
}

int64_t text_keyed_figure(const char *text, const char *key)
{
    const char *rest = find_line(text, key);
    return rest ? text_figure(rest) : NO_FIGURE;
}

int64_t text_stall_ns(const char *text, const char *line)
{
    const char *label = "total=", *rest = find_line(text, line);
    const char *total = rest ? memmem(rest, strcspn(rest, "\n"), label, strlen(label)) : NULL;
    return total ? figure_times(text_figure(total + strlen(label)), MICROSECOND) : NO_FIGURE;
}
