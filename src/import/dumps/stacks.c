#include "import/dumps/stacks.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#include <sys/stat.h>
#include <unistd.h>

/* In place of a frame's id. */
#define IN_ALLOCATOR NO_ID

/* For an allocator that is linked into the program, maybe with a prefix. */
static bool is_allocator_entry(const char *name)
{
    static const char *const prefixes[] = {"_rjem_", "je_", "tc_"};
    static const char *const entries[] = {
        "malloc",         "calloc",         "realloc",      "mallocx",        "rallocx",
        "xallocx",        "memalign",       "valloc",       "pvalloc",        "aligned_alloc",
        "posix_memalign", "malloc_default", "operator new", "operator new[]",
    };
    if (starts_with(name, "tc_new"))
        return true;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        name = text_without(name, prefixes[i]);
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        if (strcmp(name, entries[i]) == 0)
            return true;
    }
    return false;
}

static bool is_allocator_library(const char *path)
{
    const char *name = path_basename(path);
    return starts_with(name, "libjemalloc") || starts_with(name, "libtcmalloc");
}

/* A binary that is built again often gets the inode that it had. */
static bool is_newer_than_dump(const char *path, const struct input *input)
{
    struct stat binary, dump;
    bool is_dated = stat(input->name, &dump) == 0 || fstat(STDIN_FILENO, &dump) == 0;
    return is_dated && S_ISREG(dump.st_mode) && stat(path, &binary) == 0 &&
           timespec_ns(binary.st_mtim) > timespec_ns(dump.st_mtim);
}

static struct local_binary *binary_of(struct dump_stacks *stacks,
                                      const struct foreign_mapping *given)
{
    union map_value *known = map_insert(&stacks->binary_by_place, (uintptr_t)given, NULL);
    if (known->pointer)
        return known->pointer;
    struct import_job *job = stacks->job;
    struct foreign_mapping mapping = *given;
    if (is_newer_than_dump(mapping.path, job->input))
        mapping.inode = 0;
    struct local_binary binary = local_binary_open(&stacks->frames, &mapping);
    if (!binary.is_here && mapping.path[0] == '/')
        catalog_note(job->catalog, "binaries",
                     "Some code has no names: %s is gone, or is not the file that the process had. "
                     "tare import and tare symbolize --search FOLDER add them from a copy.",
                     mapping.path);
    known->pointer = arena_copy(&stacks->arena, &binary, sizeof binary);
    return known->pointer;
}

static uint32_t make_frame(struct dump_stacks *stacks, uint64_t address)
{
    static const struct foreign_mapping nowhere = {.path = "", .build_id = ""};
    const struct foreign_mapping *mapping = dump_maps_find(stacks->maps, address);
    if (stacks->is_of_heap && mapping && is_allocator_library(mapping->path))
        return IN_ALLOCATOR;
    const char *function;
    struct local_binary *binary = binary_of(stacks, mapping ? mapping : &nowhere);
    uint32_t frame = local_binary_frame(binary, &stacks->frames, address, &function);
    return stacks->is_of_heap && function && is_allocator_entry(function) ? IN_ALLOCATOR : frame;
}

uint32_t dump_callsite(struct dump_stacks *stacks, const uint64_t *addresses, size_t first,
                       size_t count)
{
    stacks->stack.count = 0;
    for (size_t i = 0; i < count; i++) {
        /* A return address may be on the line after the call. */
        bool is_return_address = i > 0 || stacks->is_of_heap;
        uint64_t address = addresses[first + i] - is_return_address;
        bool is_new;
        union map_value *frame = map_insert(&stacks->frame_by_address, address, &is_new);
        if (is_new)
            frame->number = make_frame(stacks, address);
        if (frame->number == IN_ALLOCATOR)
            stacks->stack.count = 0;
        else
            vector_push(&stacks->stack, (uint32_t)frame->number);
    }
    return frames_callsite(&stacks->frames, stacks->stack.items, stacks->stack.count,
                           STACK_LEAF_FIRST);
}

void dump_stacks_free(struct dump_stacks *stacks)
{
    MAP_EACH (entry, &stacks->binary_by_place)
        local_binary_close(entry->value.pointer);
    map_free(&stacks->binary_by_place);
    map_free(&stacks->frame_by_address);
    frames_free(&stacks->frames);
    vector_free(&stacks->stack);
    arena_free(&stacks->arena);
}
