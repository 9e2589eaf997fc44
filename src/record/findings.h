/* What `tare doctor` has found, for it to print. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"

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
