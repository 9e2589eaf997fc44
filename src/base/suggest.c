#include "base/suggest.h"

#include "base/memory.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>

enum {
    LONGEST_COMPARED = 128,
    MOST_EDITS = 3,
};

static int folded(char letter)
{
    return tolower((unsigned char)letter);
}

/* Insertions, deletions, replacements and swaps of neighbours, whatever the case. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t rows[3][LONGEST_COMPARED + 1];
    for (size_t j = 0; j <= b_length; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            size_t replaced = above[j - 1] + (folded(a[i - 1]) != folded(b[j - 1]));
            row[j] = MIN(replaced, MIN(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = MIN(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

/* Slips of the hand come first, then names that hold the wanted one. SIZE_MAX is unrelated. */
static size_t distance_to(const char *wanted, const char *name)
{
    size_t wanted_length = strlen(wanted), length = strlen(name);
    size_t longer = MAX(wanted_length, length), gap = longer - MIN(wanted_length, length);
    size_t allowed = MIN((wanted_length + 2) / 4 + (wanted_length < 2), MOST_EDITS);
    if (longer <= LONGEST_COMPARED && gap <= allowed) {
        size_t edits = edit_distance(wanted, wanted_length, name, length);
        if (edits <= allowed)
            return edits;
    }
    return wanted_length > 1 && strcasestr(name, wanted) ? MOST_EDITS + gap : SIZE_MAX;
}

void suggestions_offer(struct suggestions *suggestions, const char *name)
{
    size_t distance = distance_to(suggestions->wanted, name);
    if (distance == SIZE_MAX)
        return;
    size_t at = 0;
    for (; at < suggestions->count && suggestions->best[at].distance <= distance; at++) {
        if (strcmp(suggestions->best[at].name, name) == 0)
            return;
    }
    if (at == SUGGESTION_LIMIT)
        return;
    suggestions->count = MIN(suggestions->count + 1, SUGGESTION_LIMIT);
    for (size_t i = suggestions->count - 1; i > at; i--)
        suggestions->best[i] = suggestions->best[i - 1];
    suggestions->best[at].name = name;
    suggestions->best[at].distance = distance;
}

char *suggestions_text(const struct suggestions *suggestions, const char *prefix)
{
    char *text = mem_strdup("");
    for (size_t i = 0; i < suggestions->count; i++) {
        bool last = i + 1 == suggestions->count;
        const char *before = i == 0 ? "; did you mean " : last ? " or " : ", ";
        AUTO_FREE char *start = text;
        text = mem_printf("%s%s'%s%s'%s", start, before, prefix, suggestions->best[i].name,
                          last ? "?" : "");
    }
    return text;
}
