#include "symbols/dwarf/scopes.h"

struct container {
    uint64_t offset, end;
    uint32_t parent; /* index plus 1 */
    bool holds_function;
};

struct scope_tree {
    VECTOR(struct dwarf_scope) scopes; /* parents before their children */
    struct range_index scope_by_address;
    VECTOR(struct container) containers; /* by offset */
};

/* What the children of an entry are in. Both are an index plus 1. */
struct level {
    uint32_t scope, container;
    bool is_container;
};

struct walk {
    struct dwarf_unit *unit;
    struct scope_tree *tree;
    VECTOR(struct level) levels;
    size_t ranges_read;
};

static bool is_container(uint64_t tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_class_type ||
           tag == DW_TAG_structure_type || tag == DW_TAG_union_type ||
           tag == DW_TAG_enumeration_type || tag == DW_TAG_subprogram;
}

/* Returns the new scope's index plus 1, or 0 if the entry has no code. */
static uint32_t add_scope(struct walk *walk, const struct dwarf_entry *entry, uint64_t offset,
                          uint32_t parent)
{
    struct scope_tree *tree = walk->tree;
    size_t before = tree->scope_by_address.ranges.count;
    walk->ranges_read +=
        dwarf_add_ranges(walk->unit, entry, &tree->scope_by_address, tree->scopes.count);
    if (tree->scope_by_address.ranges.count == before)
        return 0;
    vector_push(&tree->scopes,
                (struct dwarf_scope){
                    .offset = offset,
                    .parent = parent,
                    .call_file = (uint32_t)dwarf_number(entry, FIELD_CALL_FILE, UINT32_MAX),
                    .call_line = (uint32_t)dwarf_number(entry, FIELD_CALL_LINE, 0)});
    return (uint32_t)tree->scopes.count;
}

static void enter(struct walk *walk, const struct dwarf_entry *entry, uint64_t offset)
{
    struct scope_tree *tree = walk->tree;
    struct level level = walk->levels.count ? vector_last(&walk->levels) : (struct level){0};
    if (entry->tag == DW_TAG_subprogram) {
        level.scope = add_scope(walk, entry, offset, 0);
        if (level.container)
            tree->containers.items[level.container - 1].holds_function = true;
    } else if (entry->tag == DW_TAG_inlined_subroutine && level.scope) {
        uint32_t scope = add_scope(walk, entry, offset, level.scope);
        level.scope = scope ? scope : level.scope;
    }
    if (!entry->has_children)
        return;
    level.is_container = is_container(entry->tag);
    if (level.is_container) {
        vector_push(&tree->containers,
                    (struct container){offset, UINT64_MAX, level.container, false});
        level.container = (uint32_t)tree->containers.count;
    }
    vector_push(&walk->levels, level);
}

static void leave(struct walk *walk, uint64_t offset)
{
    struct scope_tree *tree = walk->tree;
    struct level level = walk->levels.items[--walk->levels.count];
    if (!level.is_container)
        return;
    struct container *container = &tree->containers.items[level.container - 1];
    container->end = offset;
    if (!container->holds_function && level.container == tree->containers.count)
        tree->containers.count--;
}

static struct scope_tree *tree_of(struct dwarf_unit *unit)
{
    if (unit->scopes)
        return unit->scopes;
    struct walk walk = {.unit = unit, .tree = NEW(struct scope_tree)};
    struct section *info = unit->file->sections[DEBUG_INFO];
    uint64_t size = unit->end - unit->entries_offset;
    /* Corrupt entries that all name one long list of ranges must not take for ever. */
    size_t most_ranges = 4 * size + 65536;
    struct cursor cursor = section_view(info, unit->entries_offset, size);
    bool is_whole = !cursor.failed;
    while (is_whole && cursor_left(&cursor) > 0) {
        uint64_t offset = unit->entries_offset + cursor.at;
        struct dwarf_entry entry;
        is_whole = dwarf_read_entry(unit, &cursor, &entry) && walk.ranges_read < most_ranges;
        if (is_whole && entry.tag != 0)
            enter(&walk, &entry, offset);
        else if (walk.levels.count > 0)
            leave(&walk, offset);
    }
    unit->file->is_corrupt |= !is_whole;
    section_forget(info, unit->entries_offset, size);
    vector_free(&walk.levels);
    unit->scopes = walk.tree;
    return walk.tree;
}

const struct dwarf_scope *dwarf_innermost_scope(struct dwarf_unit *unit, uint64_t address)
{
    struct scope_tree *tree = tree_of(unit);
    uint64_t index = 0;
    return range_index_find(&tree->scope_by_address, address, &index) ? &tree->scopes.items[index]
                                                                      : NULL;
}

const struct dwarf_scope *dwarf_parent_scope(const struct dwarf_unit *unit,
                                             const struct dwarf_scope *scope)
{
    return scope->parent ? &unit->scopes->scopes.items[scope->parent - 1] : NULL;
}

struct dwarf_reference dwarf_container(struct dwarf_reference entry)
{
    const struct scope_tree *tree = tree_of(entry.unit);
    const struct container *containers = tree->containers.items;
    /* That of the last container that begins before the entry. */
    size_t number = BISECT(i, 0, tree->containers.count, containers[i].offset < entry.offset);
    while (number > 0 && containers[number - 1].end <= entry.offset)
        number = containers[number - 1].parent;
    if (number == 0)
        return (struct dwarf_reference){0};
    return (struct dwarf_reference){entry.unit, containers[number - 1].offset};
}

bool dwarf_each_scope(struct dwarf_unit *unit, bool (*visit)(void *, uint64_t), void *context)
{
    dwarf_innermost_scope(unit, 0); /* leaves the ranges sorted and apart */
    const struct scope_tree *tree = unit->scopes;
    AUTO_FREE bool *is_seen = mem_alloc(tree->scopes.count + 1, sizeof(bool));
    VECTOR_EACH (range, &tree->scope_by_address.ranges) {
        if (!is_seen[range->value] && !visit(context, range->low))
            return false;
        is_seen[range->value] = true;
    }
    return true;
}

void dwarf_free_scopes(struct dwarf_unit *unit)
{
    struct scope_tree *tree = TAKE(unit->scopes);
    if (!tree)
        return;
    vector_free(&tree->scopes);
    vector_free(&tree->containers);
    range_index_free(&tree->scope_by_address);
    free(tree);
}
