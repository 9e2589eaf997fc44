#include "import/perfetto/java_names.h"

#include "base/text.h"

struct java_core_name java_core_name(const char *name)
{
    static const char wrapper[] = "java.lang.Class<";
    struct java_core_name core = {.start = name, .length = strlen(name)};
    if (starts_with(name, wrapper) && name[core.length - 1] == '>') {
        core.start += strlen(wrapper);
        core.length -= strlen(wrapper) + 1;
        core.is_class_object = true;
    }
    for (; core.length >= 2 && memcmp(core.start + core.length - 2, "[]", 2) == 0; core.length -= 2)
        core.is_array = true;
    return core;
}

void java_names_add(struct java_names *names, const char *key, struct java_name name)
{
    bool is_new;
    union map_value *last = map_insert(&names->last_by_key, (uintptr_t)key, &is_new);
    name.next = is_new ? NO_ID : (uint32_t)last->number;
    last->number = (int64_t)names->names.count;
    vector_push(&names->names, name);
}

struct java_name *java_names_next(const struct java_names *names, const char *key,
                                  const struct java_name *name)
{
    if (name)
        return name->next == NO_ID ? NULL : &names->names.items[name->next];
    const union map_value *last = map_find(&names->last_by_key, (uintptr_t)key);
    return last ? &names->names.items[last->number] : NULL;
}

void java_names_free(struct java_names *names)
{
    vector_free(&names->names);
    map_free(&names->last_by_key);
}
