/* Every stack of a profile, as a forest, and the code that its frames stand for. */
#pragma once

#include "analysis/code.h"

/* Indexed by the callsite's id. One more, the last, is the stack of the samples that have none. */
struct callsites {
    struct code code;
    VECTOR(uint32_t) parents;
    VECTOR(uint32_t) frames;
};

/* Free it even after a failure. */
MUST_CHECK struct error *callsites_load(sqlite3 *db, struct callsites *callsites);
void callsites_free(struct callsites *callsites);

static inline size_t callsites_count(const struct callsites *callsites)
{
    return callsites->parents.count;
}
