/* Where in the program's own code a stack allocates: not in malloc, operator new, a container of
 * the standard library or a well-known wrapper, but in what called them. */
#pragma once

#include "analysis/callsites.h"

enum { HEAP_ORIGIN_CALLERS = 3 };

struct heap_origin {
    uint32_t location;
    uint32_t callers[HEAP_ORIGIN_CALLERS]; /* the next of its own functions, innermost first */
    uint32_t caller_count;
};

/* What each function is to this, in a new array. */
uint8_t *heap_origin_roles(const struct code *code);

struct heap_origin heap_origin_of(const struct callsites *callsites, const uint8_t *roles,
                                  uint32_t callsite);

/* Keeps only the callers that `other` has too. */
void heap_origin_merge(struct heap_origin *origin, const struct heap_origin *other);

/* "parse (read.c:12) < load < main", for the caller to free. */
char *heap_origin_text(const struct code *code, const struct heap_origin *origin);
