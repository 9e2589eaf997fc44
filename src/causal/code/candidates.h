/* Numbers the functions and lines that have been seen, and gives each a name of its own. */
#pragma once

#include "causal/code/image.h"
#include "causal/code/labeller.h"

struct known_candidate {
    struct code_candidate shown; /* without a name until it is asked for */
    struct code_image *image;
};

/* All zeroes is an empty one. The images must outlive it. */
struct candidates {
    VECTOR(struct known_candidate *) by_number; /* less 1 */
    struct interner keys, names;
    struct arena arena;
};

/* Where a candidate was seen. */
struct sighting {
    struct code_image *image;
    uint64_t address;
    const struct code_place *place;
    const struct code_frame *frame;
};

/* Returns its number. */
uint32_t candidates_add(struct candidates *candidates, const struct sighting *seen, bool is_line);
/* Adds one of which only the name is known so far. */
void candidates_add_named(struct candidates *candidates, const char *name, bool is_line);
/* Does nothing if it has been seen before. */
void candidates_describe(struct candidates *candidates, uint32_t number,
                         const struct sighting *seen);

/* This may make lookups in the candidate's image. */
const struct code_candidate *candidates_get(struct candidates *candidates, uint32_t number);
void candidates_free(struct candidates *candidates);
