/* One stack, function by function with its inlines unfolded, and as text. */
#pragma once

#include "analysis/callsites.h"

struct stack_walk {
    const struct callsites *callsites;
    uint32_t callsite;
    uint32_t left; /* of the callsite's locations */
    uint32_t id;   /* of the location */
    const struct location *location;
};

struct stack_walk stack_walk_from(const struct callsites *callsites, uint32_t callsite);
bool stack_walk_next(struct stack_walk *walk);

/* From the innermost function outwards. The callsite may be ID_NONE. */
// NOLINTBEGIN(bugprone-macro-parentheses): `walk` is the name being declared
#define STACK_EACH(walk, callsites, callsite)                                                      \
    for (struct stack_walk walk = stack_walk_from(callsites, callsite); stack_walk_next(&walk);)
// NOLINTEND(bugprone-macro-parentheses)

/* Where a callsite is in its frame's own function, whatever is inlined there. */
const struct location *stack_own_location(const struct callsites *callsites, uint32_t callsite);

/* "root;...;leaf", for the caller to free. */
char *stack_text(const struct callsites *callsites, uint32_t callsite);
/* "parse (read.c:12)", or the function alone. For the caller to free. */
char *location_label(const struct code *code, const struct location *location);
