#include "stacks/module.h"

#include "base/clock.h"
#include "base/file.h"

#include <errno.h>
#include <inttypes.h>

static void module_free(struct module *module)
{
    rules_free(module->rules);
    binary_close(&module->binary);
    cleanup_descriptor(&module->file.fd);
    cleanup_descriptor(&module->file.root_fd);
    map_free(&module->places);
    map_free(&module->mapping_ids);
    arena_free(&module->arena);
    free(module->problem);
    free(module);
}

/* Takes over `fd`, which is -1 if the file is not to be had. */
static struct module *module_open(const char *path, int fd, pid_t pid)
{
    struct module *module = NEW(struct module);
    module->file = (struct code_file){.path = arena_strdup(&module->arena, path),
                                      .build_id = module->binary.build_id,
                                      .fd = fd,
                                      .root_fd = locate_foreign_root(pid)};
    module->file_size = module->file_mtime_ns = NO_NUMBER;
    struct error *error = fd >= 0
                              ? binary_open(fd, path, &module->binary)
                              : error_new("%s was gone or changed before it could be read", path);
    if (error) {
        module->problem = TAKE(error->message);
        cleanup_descriptor(&module->file.fd);
        module->file.fd = -1;
    }
    error_free(error);
    return module;
}

static uint32_t key_of(struct module_set *set, const char *text)
{
    uint32_t key = intern_text(&set->keys, text, NULL);
    if (key >= set->by_key.count)
        vector_resize(&set->by_key, (size_t)key + 1);
    return key;
}

static struct module *add(struct module_set *set, uint32_t key, struct module *module)
{
    module->key = key;
    return set->by_key.items[key] = module;
}

static struct module *module_from_file(struct module_set *set, const struct mapping_event *event,
                                       const char *path)
{
    struct stat status;
    AUTO_FREE char *found = locate_file(event, &status);
    if (!found)
        return NULL;
    AUTO_FREE char *identity =
        mem_printf("%ju %ju %jd %" PRId64, (uintmax_t)status.st_dev, (uintmax_t)status.st_ino,
                   (intmax_t)status.st_size, timespec_ns(status.st_mtim));
    uint32_t key = key_of(set, identity);
    if (set->by_key.items[key])
        return set->by_key.items[key];
    int fd = file_open_regular(found);
    if (fd < 0)
        return NULL;
    struct module *module = module_open(path, fd, event->pid);
    module->file_size = status.st_size;
    module->file_mtime_ns = timespec_ns(status.st_mtim);
    return add(set, key, module);
}

static struct module *module_for(struct module_set *set, const struct mapping_event *event)
{
    AUTO_FREE char *path = locate_plain_path(event->mapping->path);
    AUTO_FREE char *name = mem_printf("%s %" PRIu64, path, event->mapping->inode);
    uint32_t name_key = key_of(set, name);
    if (strcmp(path, "[vdso]") == 0) {
        struct module *known = set->by_key.items[name_key];
        return known ? known : add(set, name_key, module_open(path, locate_vdso(), event->pid));
    }

    struct module *module = module_from_file(set, event, path);
    union map_value *last = map_find(&set->last_by_name, name_key);
    /* Its process may have ended, and taken its namespace with it, while tare holds the file. */
    if (!module && last && set->by_key.items[last->number]) {
        struct stat status;
        struct module *held = set->by_key.items[last->number];
        bool is_intact = fstat(held->file.fd, &status) == 0 &&
                         (held->file_mtime_ns == NO_NUMBER ||
                          held->file_mtime_ns == timespec_ns(status.st_mtim));
        module = is_intact ? held : NULL;
    }
    if (!module) {
        int image = locate_memory_image(event);
        AUTO_FREE char *identity = mem_printf("%s at %" PRId64, name, image < 0 ? 0 : event->time);
        uint32_t key = key_of(set, identity);
        module = set->by_key.items[key];
        if (module)
            cleanup_descriptor(&image);
        else
            module = add(set, key, module_open(path, image, event->pid));
    }
    map_insert(&set->last_by_name, name_key, NULL)->number = module->key;
    return module;
}

struct module *module_acquire(struct module_set *set, const struct mapping_event *event)
{
    struct module *module = module_for(set, event);
    module->users++;
    return module;
}

void module_release(struct module_set *set, struct module *module)
{
    if (--module->users > 0 || module->is_sampled)
        return;
    set->by_key.items[module->key] = NULL;
    module_free(module);
}

void module_set_free(struct module_set *set)
{
    VECTOR_EACH (module, &set->by_key) {
        if (*module)
            module_free(*module);
    }
    vector_free(&set->by_key);
    interner_free(&set->keys);
    map_free(&set->last_by_name);
}

struct place *module_compile_place(struct module *module, uint64_t address)
{
    struct place place = {.module = module, .address = address, .frame_id = NO_ID};
    if (!module->problem) {
        if (!module->rules)
            module->rules = rules_open(&module->binary);
        enum cfi_result result = rules_compile(module->rules, address, &place.rule);
        place.has_rule = result == CFI_FOUND;
        module->has_corrupt_rules |= result == CFI_CORRUPT;
    }
    if (!place.has_rule)
        place.rule = (struct unwind_rule){0};
    size_t size = offsetof(struct place, rule) + unwind_rule_size(&place.rule);
    struct place *kept = memcpy(arena_alloc(&module->arena, size), &place, size);
    map_insert(&module->places, address, NULL)->pointer = kept;
    return kept;
}

bool module_read_code(struct module *module, uint64_t address, uint64_t *word)
{
    struct place *place = module_place(module, address);
    if (!place->has_read_code && !module->problem)
        place->has_code = binary_read(&module->binary, address, &place->code, sizeof *word) > 0;
    place->has_read_code = true;
    *word = place->code;
    return place->has_code;
}
