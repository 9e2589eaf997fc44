/* Finds the names nearest to one that was mistyped. */
#pragma once

#include <stddef.h>

enum { SUGGESTION_LIMIT = 5 };

/* Start with `{.wanted = name}`. It borrows every name. */
struct suggestions {
    const char *wanted;
    struct {
        const char *name;
        size_t distance;
    } best[SUGGESTION_LIMIT];
    size_t count;
};

void suggestions_offer(struct suggestions *suggestions, const char *name);
/* "; did you mean 'a' or 'b'?" with `prefix` before each name, or "". The caller frees it. */
char *suggestions_text(const struct suggestions *suggestions, const char *prefix);
