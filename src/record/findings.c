#include "record/findings.h"

void findings_add(struct findings *findings, const char *subject, enum verdict verdict,
                  const char *detail, const char *remedy)
{
    struct arena *arena = &findings->arena;
    vector_push(&findings->list, {arena_strdup(arena, subject), verdict,
                                  arena_strdup(arena, detail), arena_strdup(arena, remedy)});
}

void findings_free(struct findings *findings)
{
    vector_free(&findings->list);
    arena_free(&findings->arena);
}
