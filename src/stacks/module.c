#include "stacks/module.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "python/interpreter.h"

#include <errno.h>
#include <inttypes.h>

/* A build runs its compiler again and again, and reading it anew each time would be slow. */
#define UNUSED_GRACE (2 * SECOND)
enum { MOST_UNUSED = 32 };

static void module_close(struct module *module)
{
    MAP_EACH (entry, &module->places) {
        const struct place *place = entry->value.pointer;
        if (place->frame_id != NO_ID)
            map_insert(&module->frame_ids, place->address, NULL)->number = place->frame_id;
    }
    rules_free(TAKE(module->rules));
    binary_close(&module->binary);
    module->binary = (struct binary){0};
    code_file_drop(TAKE(module->file));
    map_free(&module->places);
    arena_free(&module->arena);
    free(TAKE(module->problem));
}

static void module_free(struct module *module)
{
    module_close(module);
    map_free(&module->frame_ids);
    map_free(&module->mapping_ids);
    free(module);
}

/* Takes over `fd`. If that is -1, `cause` is an errno, or 0 for a file that was not found. */
static struct module *module_open(struct module_set *set, uint32_t key, const char *path, int fd,
                                  int cause, pid_t pid)
{
    if (!set->by_key.items[key])
        set->by_key.items[key] = NEW(struct module);
    struct module *module = set->by_key.items[key];
    const char *name = path_basename(path);
    module->is_hooks = strcmp(name, "libtare-agent.so") == 0 ||
                       strcmp(name, "libtare-calls.so") == 0 || starts_with(name, "libtare-heap");
    module->is_python = python_is_interpreter_name(name);
    struct error *error;
    if (fd >= 0)
        error = binary_open(fd, path, &module->binary);
    else if (cause)
        error = error_errno(cause, "cannot open %s", path);
    else
        error = error_new("%s was gone or changed before it could be read", path);
    if (error) {
        module->problem = TAKE(error->message);
        cleanup_descriptor(&fd);
    }
    module->key = key;
    module->file = code_file_new(path, module->binary.build_id, error ? -1 : fd,
                                 error || set->is_past ? -1 : locate_foreign_root(pid));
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

static struct module *if_open(const struct module_set *set, uint32_t key)
{
    struct module *module = set->by_key.items[key];
    return module && module->file ? module : NULL;
}

/* `*cause` is set if the file is there but cannot be opened. */
static struct module *module_from_file(struct module_set *set, const struct mapping_event *event,
                                       const char *path, int *cause)
{
    struct stat status;
    AUTO_FREE char *found = locate_file(event, &status);
    if (!found)
        return NULL;
    AUTO_FREE char *identity =
        mem_printf("%ju %ju %jd %" PRId64, (uintmax_t)status.st_dev, (uintmax_t)status.st_ino,
                   (intmax_t)status.st_size, timespec_ns(status.st_mtim));
    uint32_t key = key_of(set, identity);
    if (if_open(set, key))
        return if_open(set, key);
    int fd = file_open_regular(found);
    if (fd < 0) {
        *cause = errno;
        return NULL;
    }
    struct module *module = module_open(set, key, path, fd, 0, event->pid);
    module->is_from_file = true;
    return module;
}

/* Its process may have ended, and taken its namespace with it. While tare holds the file, no other
 * can have its inode. */
static struct module *module_still_held(const struct module_set *set, uint32_t name_key)
{
    const union map_value *last = map_find(&set->last_by_name, name_key);
    struct module *module = last ? if_open(set, (uint32_t)last->number) : NULL;
    return module && !module->problem && !code_file_is_overwritten(module->file) ? module : NULL;
}

static struct module *module_of_past(struct module_set *set, const char *path,
                                     const struct past_binary *past)
{
    const char *local = past->local_path;
    AUTO_FREE char *identity = mem_printf("%s\n%s\n%s", path, past->build_id, local ? local : "");
    uint32_t key = key_of(set, identity);
    if (if_open(set, key))
        return if_open(set, key);
    int fd = local ? file_open_regular(local) : -1;
    struct module *module = module_open(set, key, path, fd, local && fd < 0 ? errno : 0, 0);
    module->is_from_file = !module->problem && binary_has_code(&module->binary);
    if (!local) {
        free(module->problem);
        module->problem = mem_strdup(past->problem);
    }
    if (module->problem) {
        code_file_drop(module->file);
        module->file = code_file_new(path, past->build_id, -1, -1);
    }
    return module;
}

static struct module *module_for(struct module_set *set, const struct mapping_event *event)
{
    AUTO_FREE char *path = locate_plain_path(event->mapping->path);
    if (event->mapping->past)
        return module_of_past(set, path, event->mapping->past);
    AUTO_FREE char *name = mem_printf("%s %" PRIu64, path, event->mapping->inode);
    uint32_t key = key_of(set, name);
    if (strcmp(path, "[vdso]") == 0)
        return if_open(set, key) ? if_open(set, key)
                                 : module_open(set, key, path, locate_vdso(), 0, event->pid);

    int cause = 0;
    struct module *module = module_from_file(set, event, path, &cause);
    if (module)
        map_insert(&set->last_by_name, key, NULL)->number = module->key;
    else if (event->mapping->inode)
        module = module_still_held(set, key);
    if (module)
        return module;

    /* Nothing tells one image from another of the same name, so each is a module of its own. */
    int image = locate_memory_image(event);
    if (image < 0 && if_open(set, key))
        return if_open(set, key);
    if (image >= 0) {
        AUTO_FREE char *identity = mem_printf("image %" PRIu64, set->images++);
        key = key_of(set, identity);
    }
    return module_open(set, key, path, image, cause, event->pid);
}

static void forget_unused(struct module_set *set, const struct module *module)
{
    size_t kept = 0;
    VECTOR_EACH (unused, &set->unused) {
        if (*unused != module)
            set->unused.items[kept++] = *unused;
    }
    set->unused.count = kept;
}

struct module *module_acquire(struct module_set *set, const struct mapping_event *event)
{
    struct module *module = module_for(set, event);
    if (module->users++ == 0)
        forget_unused(set, module);
    return module;
}

static void retire(struct module_set *set, struct module *module)
{
    forget_unused(set, module);
    if (module->mapping_ids.count == 0) {
        set->by_key.items[module->key] = NULL;
        module_free(module);
    } else if (!set->closes_at_turns) {
        module_close(module);
    }
}

void module_release(struct module_set *set, struct module *module)
{
    if (--module->users > 0)
        return;
    module->unused_since = clock_now();
    vector_push(&set->unused, module);
    if (module->places.count == 0)
        retire(set, module);
    else if (set->unused.count > MOST_UNUSED)
        retire(set, set->unused.items[0]);
}

void module_set_close_unused(struct module_set *set)
{
    while (set->unused.count > 0 && clock_now() - set->unused.items[0]->unused_since > UNUSED_GRACE)
        retire(set, set->unused.items[0]);
}

void module_set_free(struct module_set *set)
{
    VECTOR_EACH (module, &set->by_key) {
        if (*module)
            module_free(*module);
    }
    vector_free(&set->by_key);
    vector_free(&set->unused);
    interner_free(&set->keys);
    map_free(&set->last_by_name);
}

bool module_set_compact(struct module_set *set)
{
    /* A module has a key for its name too. */
    enum { KEYS_PER_MODULE = 4, SPARE_KEYS = 256 };
    size_t count = 0;
    VECTOR_EACH (module, &set->by_key)
        count += *module != NULL;
    if (set->by_key.count < count * KEYS_PER_MODULE + SPARE_KEYS)
        return false;
    AUTO(interner_free) struct interner old_keys = set->keys;
    set->keys = (struct interner){0};
    VECTOR_EACH (each, &set->by_key) {
        struct module *module = *each;
        if (!module)
            continue;
        module->key = intern_text(&set->keys, interned_text(&old_keys, module->key), NULL);
        set->by_key.items[module->key] = module;
    }
    set->by_key.count = count;
    map_free(&set->last_by_name);
    return true;
}

static void turn_module(struct module *module, const struct turn *turn, name_requests *requests)
{
    module->is_reported = false;
    turn_values(&turn->mappings, &module->mapping_ids);
    turn_values(&turn->frames, &module->frame_ids);
    MAP_EACH (entry, &module->places) {
        struct place *place = entry->value.pointer;
        place->frame_id = turn_find(&turn->frames, place->frame_id);
        if (place->frame_id != NO_ID && !module->problem)
            vector_push(requests, {code_file_keep(module->file), place->address, place->frame_id});
    }
}

void module_set_turn(struct module_set *set, const struct turn *turn, name_requests *requests)
{
    VECTOR_EACH (each, &set->by_key) {
        struct module *module = *each;
        if (!module)
            continue;
        turn_module(module, turn, requests);
        bool is_in_grace = module->file && turn->time - module->unused_since <= UNUSED_GRACE;
        if (module->users == 0 && !is_in_grace)
            retire(set, module);
    }
}

struct place *module_compile_place(struct module *module, uint64_t address)
{
    const union map_value *known = map_find(&module->frame_ids, address);
    struct place place = {
        .module = module, .address = address, .frame_id = known ? (uint32_t)known->number : NO_ID};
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
