/* What this machine lets this user record. Each finding comes from trying it. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"

#include <stdbool.h>

enum verdict { VERDICT_OK, VERDICT_LIMITED, VERDICT_MISSING };

struct finding {
    const char *subject;
    enum verdict verdict;
    const char *detail;
    const char *remedy; /* NULL if there is nothing to do */
};

struct findings {
    VECTOR(struct finding) list;
    struct arena arena;
};

/* The strings are copied. */
void findings_add(struct findings *findings, const char *subject, enum verdict verdict,
                  const char *detail, const char *remedy);
void findings_free(struct findings *findings);

/* Returns whether either sampler works. */
bool doctor_examine(struct findings *findings);
