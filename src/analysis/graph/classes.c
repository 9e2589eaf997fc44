#include "analysis/graph/classes.h"

#include "analysis/frames.h"
#include "analysis/heap/origin.h"
#include "analysis/resources.h"
#include "analysis/stack.h"
#include "base/text.h"

#include <inttypes.h>

static char *site_name(const struct code *code, const struct location *location)
{
    const char *function = code_function_name(code, location->function);
    return location->line ? mem_printf("%s:%u", function, location->line) : mem_strdup(function);
}

/* The T of the block that std::make_shared<T> makes, or NULL. The caller frees it. */
static char *shared_type(const char *name)
{
    static const char *const holders[] = {"std::_Sp_counted_ptr_inplace<",
                                          "std::__1::__shared_ptr_emplace<"};
    for (size_t i = 0; i < COUNT_OF(holders); i++) {
        if (!starts_with(name, holders[i]))
            continue;
        const char *start = name + strlen(holders[i]);
        int depth = 0;
        for (const char *at = start; *at; at++) {
            if (*at == ',' && depth == 0)
                return mem_printf("%.*s", (int)(at - start), start);
            depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
        }
    }
    return NULL;
}

static void name_entry(struct arena *arena, struct class_entry *entry, const char *raw,
                       const char *deobfuscated)
{
    entry->raw_name = arena_strdup(arena, raw);
    entry->name = deobfuscated ? arena_strdup(arena, deobfuscated) : entry->raw_name;
    entry->type = entry->name;
    AUTO_FREE char *type = shared_type(entry->name);
    if (!type)
        return;
    AUTO_FREE char *name = mem_printf("%s (make_shared)", type);
    entry->type = arena_strdup(arena, type);
    entry->name = arena_strdup(arena, name);
}

static uint32_t site_of(const struct graph_classes *classes, uint32_t callsite)
{
    return heap_origin_of(classes->callsites, classes->roles, callsite).location;
}

char *graph_site_text(const struct graph_classes *classes, uint32_t callsite, size_t most)
{
    const struct callsites *callsites = classes->callsites;
    const struct code *code = &callsites->code;
    uint32_t site = site_of(classes, callsite);
    char *text = mem_strdup("");
    STACK_EACH (at, callsites, callsite) {
        if (most == 0 || frames_is_start(code, at.location->function))
            break;
        if (*text ? frames_is_wrapper(code, at.location->function) : at.id != site)
            continue;
        AUTO_FREE char *inner = text, *label = location_label(code, at.location);
        text = mem_printf("%s%s%s", inner, *inner ? " < " : "", label);
        most--;
    }
    return text;
}

struct error *graph_classes_load(sqlite3 *db, int64_t graph_id, const struct callsites *callsites,
                                 struct graph_classes *classes)
{
    const struct code *code = &callsites->code;
    classes->db = db;
    classes->callsites = callsites;
    classes->roles = heap_origin_roles(code);
    AUTO(map_free) struct map index_by_site = {0};
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(db, analysis_graph_classes_sql, &row));
    sqlite3_bind_int64(row, 1, graph_id);
    while (sql_next_row(row, &error)) {
        const char *name = sql_column_text(row, 1), *better = sql_column_text(row, 2);
        uint32_t callsite, kind;
        TRY(column_optional_id(row, 3, "callsite", callsites_count(callsites) - 1, &callsite));
        TRY(column_id(row, 4, "kind of class", GRAPH_KIND_PHANTOM_REFERENCE + 1, &kind));
        uint32_t place = name ? ID_NONE : site_of(classes, callsite);
        AUTO_FREE char *site =
            place == ID_NONE ? NULL : site_name(code, &code->locations.items[place]);
        struct class_entry entry = {.id = sqlite3_column_int64(row, 0), .kind = kind};
        name_entry(&classes->arena, &entry, name ? name : site ? site : "[unknown]", better);
        int64_t index = (int64_t)classes->entries.count;
        if (site) {
            bool is_new;
            union map_value *first = map_insert(&index_by_site, place, &is_new);
            index = first->number = is_new ? index : first->number;
        }
        map_insert(&classes->index_by_id, (uint64_t)entry.id, NULL)->number = index;
        vector_push(&classes->entries, entry);
    }
    return error;
}

void graph_classes_free(struct graph_classes *classes)
{
    vector_free(&classes->entries);
    map_free(&classes->index_by_id);
    arena_free(&classes->arena);
    free(classes->roles);
}

struct error *graph_column_class(const struct graph_classes *classes, sqlite3_stmt *row, int column,
                                 uint32_t *index)
{
    int64_t id = sqlite3_column_int64(row, column);
    const union map_value *known = map_find(&classes->index_by_id, (uint64_t)id);
    if (!known)
        return error_damaged(classes->db, "the class_id %" PRId64 " names no class of its graph",
                             id);
    *index = (uint32_t)known->number;
    return NULL;
}
