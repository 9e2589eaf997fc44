#include "cli/print/outline.h"

#include "base/interner.h"

enum {
    DEEPEST_INDENT = 40,
    REPEATS_SHOWN = 2,
    SHORTEST_FOLD = 3,
};

struct pen {
    const char *fork, *last_fork, *trunk;
};

struct shape {
    size_t parent; /* one past the last row for a root */
    size_t children, last_child;
    size_t forks;       /* between the root and it, its own included */
    const char *indent; /* of what is below it */
};

static bool locale_is_unicode(void)
{
    static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        if (value && *value)
            return strcasestr(value, "utf") != NULL;
    }
    return false;
}

static const char *join(struct arena *arena, const char *start, const char *end)
{
    AUTO_FREE char *text = mem_printf("%s%s", start, end);
    return arena_strdup(arena, text);
}

static struct shape *find_shapes(const struct table *table, size_t depth_column)
{
    size_t count = table_rows(table);
    struct shape *shapes = mem_alloc(count + 1, sizeof *shapes);
    AUTO_FREE size_t *latest_at_depth = mem_alloc(count, sizeof *latest_at_depth);
    for (size_t row = 0; row < count; row++) {
        int64_t depth = table_cell(table, row, depth_column)->integer;
        latest_at_depth[depth] = row;
        shapes[row].parent = depth ? latest_at_depth[depth - 1] : count;
        shapes[shapes[row].parent].children++;
        shapes[shapes[row].parent].last_child = row;
    }
    shapes[count].indent = "";
    return shapes;
}

static const char *draw_prefix(struct shape *shapes, size_t row, const struct pen *pen,
                               struct arena *arena)
{
    struct shape *shape = &shapes[row];
    const struct shape *parent = &shapes[shape->parent];
    shape->forks = parent->forks + (parent->children > 1);
    shape->indent = parent->indent;
    if (parent->children == 1)
        return parent->indent;
    bool is_last = parent->last_child == row;
    if (shape->forks > DEEPEST_INDENT) {
        AUTO_FREE char *level = mem_printf("(%zu) ", shape->forks);
        return join(arena, parent->indent, level);
    }
    shape->indent = join(arena, parent->indent, is_last ? "  " : pen->trunk);
    return join(arena, parent->indent, is_last ? pen->last_fork : pen->fork);
}

/* Folds the rows inside a chain whose label the chain has already shown enough times. */
static void fold_recursion(const struct table *table, size_t label_column,
                           const struct shape *shapes, struct outline_row *rows)
{
    AUTO(interner_free) struct interner labels = {0};
    AUTO(map_free) struct map repeats = {0};
    size_t chain = 0, run = 0;
    for (size_t row = 0; row < table_rows(table); row++) {
        if (shapes[shapes[row].parent].children > 1)
            chain = row;
        const struct cell *label = table_cell(table, row, label_column);
        uint32_t id = intern_text(&labels, label->type == CELL_TEXT ? label->text : "", NULL);
        int64_t earlier = map_insert(&repeats, map_pair((uint32_t)chain, id), NULL)->number++;
        if (earlier >= REPEATS_SHOWN && shapes[row].children == 1) {
            run++;
            continue;
        }
        rows[row].folded_before = run >= SHORTEST_FOLD ? run : 0;
        for (size_t i = 1; i <= rows[row].folded_before; i++)
            rows[row - i].is_folded = true;
        run = 0;
    }
}

const struct outline_row *outline_draw(const struct table *table, size_t depth_column,
                                       struct arena *arena)
{
    static const struct pen ascii = {"+ ", "` ", "| "}, unicode = {"├ ", "└ ", "│ "};
    const struct pen *pen = locale_is_unicode() ? &unicode : &ascii;
    AUTO_FREE struct shape *shapes = find_shapes(table, depth_column);
    struct outline_row *rows = arena_alloc(arena, table_rows(table) * sizeof *rows);
    for (size_t row = 0; row < table_rows(table); row++)
        rows[row].prefix = draw_prefix(shapes, row, pen, arena);
    fold_recursion(table, depth_column + 1, shapes, rows);
    return rows;
}
