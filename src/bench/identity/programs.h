/* The programs and scripts that a command names, found without running it. */
#pragma once

#include "base/arena.h"
#include "bench/model.h"

struct program {
    const char *path;
    const char *folder;             /* that it starts in; NULL is the current one */
    const char *const *environment; /* what the app and the line set for it; the last one counts */
    bool is_helper;                 /* a shell, or a wrapper such as nice, around the real work */
};

struct programs {
    VECTOR(struct program) found; /* in order of mention */
    struct arena arena;
};

void programs_find(const struct bench_app *app, struct programs *programs);
void programs_free(struct programs *programs);
