#include "analysis/stage_tree.h"

#include "analysis/resources.h"
#include "base/suggest.h"

#define REST "other"

/* Whole paths would grow with the square of the depth. */
enum { DEEPEST_PATH = 256 };

struct error *stage_tree_load(struct snapshot *snapshot, stage_tree *tree)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(snapshot->db, analysis_stages_sql, &row));
    while (sql_next_row(row, &error)) {
        const char *name = sql_column_text(row, 2);
        struct stage_node node = {.name = arena_strdup(&snapshot->arena, name ? name : "")};
        TRY(check_next_id(row, "stage", tree->count));
        TRY(column_optional_id(row, 1, "stage", tree->count, &node.parent));
        vector_push(tree, node);
    }
    return error;
}

/* Whether the stage's name, or the end of its path, is the first `length` bytes of `wanted`. */
static bool is_called(const stage_tree *tree, uint32_t id, const char *wanted, size_t length)
{
    for (; id != ID_NONE; id = tree->items[id].parent) {
        const char *name = tree->items[id].name;
        size_t own = strnlen(name, length + 1);
        if (own > length || memcmp(name, wanted + length - own, own) != 0)
            return false;
        length -= own;
        if (length == 0)
            return true;
        if (wanted[--length] != '/')
            return false;
    }
    return false;
}

static bool mark_named(const stage_tree *tree, const char *wanted, size_t length, bool *marks)
{
    bool found = false;
    for (uint32_t id = 0; id < tree->count; id++) {
        if (is_called(tree, id, wanted, length))
            found = marks[id] = true;
    }
    return found;
}

/* `whole` is for stages that are chosen with those inside them, and `alone` for the others. */
static struct error *mark(const stage_tree *tree, const char *wanted, bool *whole, bool *alone)
{
    size_t length = strlen(wanted), tail = strlen("/" REST);
    if (mark_named(tree, wanted, length, whole))
        return NULL;
    if (strcmp(wanted, REST) == 0) {
        alone[tree->count] = true;
        return NULL;
    }
    if (length >= tail && strcmp(wanted + length - tail, "/" REST) == 0 &&
        mark_named(tree, wanted, length - tail, alone))
        return NULL;
    if (tree->count == 0)
        return error_new("the profile has no stages; a program gets them from tare.h");
    struct suggestions near = {.wanted = wanted};
    VECTOR_EACH (stage, tree)
        suggestions_offer(&near, stage->name);
    AUTO_FREE char *hint = suggestions_text(&near, "");
    return error_new("the profile has no stage '%s'%s", wanted, hint);
}

struct error *filter_stages(struct snapshot *snapshot, const struct filter *filter, bool **passes,
                            size_t *count)
{
    if (filter->stages.count == 0)
        return NULL;
    AUTO_VECTOR stage_tree tree = {0};
    TRY(stage_tree_load(snapshot, &tree));
    AUTO_FREE bool *whole = mem_alloc(tree.count + 1, sizeof(bool));
    AUTO_FREE bool *chosen = mem_alloc(tree.count + 1, sizeof(bool));
    VECTOR_EACH (wanted, &filter->stages)
        TRY(mark(&tree, *wanted, whole, chosen));
    for (size_t id = 0; id < tree.count; id++) {
        whole[id] |= tree.items[id].parent != ID_NONE && whole[tree.items[id].parent];
        chosen[id] |= whole[id];
    }
    *passes = TAKE(chosen);
    *count = tree.count;
    return NULL;
}

struct error *column_stage_passes(sqlite3_stmt *row, int column, const bool *passes, size_t count,
                                  bool *does_pass)
{
    uint32_t id = ID_NONE;
    if (passes)
        TRY(column_optional_id(row, column, "stage", count, &id));
    *does_pass = !passes || passes[id == ID_NONE ? count : id];
    return NULL;
}

char *stage_path(const stage_tree *tree, uint32_t stage, const char *leaf)
{
    AUTO_VECTOR VECTOR(const char *) names = {0};
    if (leaf)
        vector_push(&names, leaf);
    for (; stage != ID_NONE && names.count < DEEPEST_PATH; stage = tree->items[stage].parent)
        vector_push(&names, tree->items[stage].name);
    if (stage != ID_NONE)
        vector_push(&names, "...");
    return mem_join_backwards(names.items, names.count, "/");
}
