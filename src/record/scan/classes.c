/* The layouts are those of the Itanium C++ ABI. Before the address that an object holds, its vtable
 * has the offset to the whole object and a pointer to its std::type_info, which is itself an object
 * with a vtable, followed by a pointer to the mangled name. */
#include "record/scan/classes.h"

#include "base/procfs.h"
#include "base/text.h"
#include "symbols/demangle.h"

enum { LONGEST_NAME = 4096, FURTHEST_BASE = 1 << 20 };

struct vtable_head {
    uint64_t offset_to_top, type_info;
};

struct type_info {
    uint64_t vtable;
    char name[LONGEST_NAME];
};

void classes_free(struct classes *classes)
{
    map_free(&classes->by_vtable);
    map_free(&classes->by_callsite);
    map_free(&classes->by_name);
    map_free(&classes->is_base);
}

/* Of the part of an object that begins at `offset`. */
static bool read_head(pid_t tid, uint64_t vtable, uint64_t offset, struct vtable_head *head)
{
    return process_read(tid, vtable - sizeof *head, head, sizeof *head) == sizeof *head &&
           head->offset_to_top == -offset;
}

static bool read_type_info(pid_t tid, uint64_t address, struct type_info *info)
{
    uint64_t words[2];
    if (process_read(tid, address, words, sizeof words) != sizeof words)
        return false;
    info->vtable = words[0];
    return memchr(info->name, 0, process_read(tid, words[1], info->name, sizeof info->name));
}

static bool describes_class(pid_t tid, const struct type_info *info)
{
    struct vtable_head head;
    struct type_info own;
    return read_head(tid, info->vtable, 0, &head) && read_type_info(tid, head.type_info, &own) &&
           strstr(own.name, "__cxxabiv1") && strstr(own.name, "_class_type_info");
}

static char *after_prefix(const char *text, const char *prefix)
{
    return starts_with(text, prefix) ? mem_strdup(text + strlen(prefix)) : NULL;
}

static char *name_by_type_info(pid_t tid, uint64_t address)
{
    struct type_info info;
    if (!read_type_info(tid, address, &info) || !describes_class(tid, &info))
        return NULL;
    /* A star marks a type that is local to its file. */
    const char *mangled = info.name + (info.name[0] == '*');
    AUTO_FREE char *symbol = mem_printf("_ZTS%s", mangled);
    AUTO(arena_free) struct arena scratch = {0};
    char *name = after_prefix(demangle_name(&scratch, symbol), "typeinfo name for ");
    return name ? name : mem_strdup(mangled);
}

/* For code that was built with -fno-rtti. */
static char *name_by_symbol(struct classes *classes, uint64_t vtable)
{
    AUTO_FREE char *place = variables_name(classes->variables, classes->space, vtable);
    char *name = after_prefix(place, "vtable for "), *offset = name ? strrchr(name, '+') : NULL;
    if (offset)
        *offset = '\0';
    return name;
}

/* A type can have a vtable in each library. */
static uint32_t class_named(struct classes *classes, const char *name)
{
    bool is_new;
    uint64_t key = (uintptr_t)graph_text(classes->graph, name);
    union map_value *class = map_insert(&classes->by_name, key, &is_new);
    if (is_new)
        class->number = graph_add_class(classes->graph, name, GRAPH_KIND_NORMAL);
    return (uint32_t) class->number;
}

static uint32_t class_of_vtable(struct classes *classes, uint64_t vtable)
{
    const struct smaps_row *row =
        vtable && vtable % sizeof vtable == 0 ? layout_find(classes->layout, vtable) : NULL;
    if (!row || !row->file_name || row->protection & SMAPS_SHARED)
        return NO_ID;
    bool is_new;
    union map_value *known = map_insert(&classes->by_vtable, vtable, &is_new);
    if (!is_new)
        return (uint32_t)known->number;
    struct vtable_head head;
    AUTO_FREE char *name = NULL;
    if (read_head(classes->tid, vtable, 0, &head))
        name = head.type_info ? name_by_type_info(classes->tid, head.type_info)
                              : name_by_symbol(classes, vtable);
    known->number = name ? class_named(classes, name) : NO_ID;
    return (uint32_t)known->number;
}

static uint32_t class_of_site(struct classes *classes, uint32_t callsite_id)
{
    if (callsite_id == NO_ID)
        return class_named(classes, "[no stack]");
    bool is_new;
    union map_value *class = map_insert(&classes->by_callsite, callsite_id, &is_new);
    if (is_new) {
        class->number = graph_add_class(classes->graph, NULL, GRAPH_KIND_UNKNOWN);
        classes->graph->classes.items[class->number].callsite_id = callsite_id;
    }
    return (uint32_t) class->number;
}

uint32_t classes_of(struct classes *classes, const struct graph_object *object, uint64_t first_word)
{
    uint32_t class = class_of_vtable(classes, first_word);
    return class != NO_ID ? class : class_of_site(classes, object->callsite_id);
}

bool classes_has_base_at(struct classes *classes, const struct graph_object *object,
                         uint64_t offset)
{
    uint64_t vtable;
    if (classes->graph->classes.items[object->class].kind != GRAPH_KIND_NORMAL ||
        offset % sizeof vtable != 0 || offset > FURTHEST_BASE)
        return false;
    bool is_new;
    union map_value *known =
        map_insert(&classes->is_base, map_pair(object->class, (uint32_t)offset), &is_new);
    struct vtable_head head;
    if (is_new)
        known->number = process_read(classes->tid, object->address + offset, &vtable,
                                     sizeof vtable) == sizeof vtable &&
                        read_head(classes->tid, vtable, offset, &head);
    return known->number;
}
