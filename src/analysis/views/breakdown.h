/* What `waits` and `slow` share: groups of wall time, each shown by state and then by stack. */
#pragma once

#include "analysis/call_tree.h"
#include "analysis/views/registry.h"
#include "analysis/wall.h"

struct breakdown_entry {
    uint32_t group, node;
    enum wall_state state;
    int64_t ns;
};

struct breakdown {
    const struct code *code;
    struct call_tree tree;
    VECTOR(struct breakdown_entry) entries; /* by group, then by state, then longest first */
    int64_t (*totals)[WALL_STATES];         /* by group */
    size_t *first_entries;                  /* by group */
    double least_percent;                   /* of its group, for a stack to be shown */
    size_t most_stacks;                     /* for each state; 0 is no limit */
};

/* An empty one, with the request's limits on stacks. */
struct breakdown breakdown_new(const struct request *request);
/* `groups` gives each window of `wall` a number below `count`. Free it even after a failure. */
MUST_CHECK struct error *breakdown_make(const struct snapshot *snapshot, const struct wall *wall,
                                        const uint32_t *groups, size_t count,
                                        struct breakdown *breakdown);
void breakdown_free(struct breakdown *breakdown);

int64_t breakdown_total(const struct breakdown *breakdown, uint32_t group);

/* They follow the caller's own. */
void breakdown_add_columns(struct table *table);
/* Each row starts with `lead`, whose texts are copied. */
void breakdown_add_rows(const struct breakdown *breakdown, uint32_t group, const struct cell *lead,
                        size_t lead_count, struct table *table);

static inline struct cell integer_cell(int64_t integer)
{
    return (struct cell){.type = CELL_INTEGER, .integer = integer};
}

static inline struct cell text_cell(const char *text)
{
    return (struct cell){.type = CELL_TEXT, .text = text};
}
