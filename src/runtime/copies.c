#include "runtime/copies.h"

#include "wire/note.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

/* Weak, so that an old glibc needs no -ldl. A program that lacks it cannot unload anything. */
#pragma weak dlsym

struct copy_note {
    ElfW(Nhdr) header;
    char owner[8];
    int32_t distance; /* from this field to the copy's struct runtime */
};

WIRE_NOTE(WIRE_COPY_NOTE, this_copy);
WIRE_NOTE(WIRE_SHELVES_NOTE, process);

struct first_copy {
    uint32_t note_type;
    void *target;
    const char *path;
};

_Atomic(const struct runtime *) copies_known_keeper;

static size_t round_up(size_t size, size_t alignment)
{
    return (size + alignment - 1) / alignment * alignment;
}

static void *follow_note(uint32_t type, const char *notes, size_t size, size_t alignment)
{
    for (size_t at = 0; at + sizeof(struct copy_note) <= size;) {
        const struct copy_note *note = (const void *)(notes + at);
        if (note->header.n_type == type && note->header.n_namesz == sizeof WIRE_NOTE_OWNER &&
            memcmp(note->owner, WIRE_NOTE_OWNER, sizeof WIRE_NOTE_OWNER) == 0)
            return (void *)((uintptr_t)&note->distance + note->distance);
        at += round_up(sizeof note->header + note->header.n_namesz, alignment);
        at += round_up(note->header.n_descsz, alignment);
    }
    return NULL;
}

static int search_module(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size;
    struct first_copy *first = context;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type != PT_NOTE)
            continue;
        const char *notes = (const char *)(module->dlpi_addr + segment->p_vaddr);
        void *target =
            follow_note(first->note_type, notes, segment->p_memsz, segment->p_align == 8 ? 8 : 4);
        if (target) {
            *first = (struct first_copy){first->note_type, target, module->dlpi_name};
            return 1;
        }
    }
    return 0;
}

/* Modules are added at the end of the list, and the first copy pins itself, so all copies get the
 * same answer whenever they ask. */
static struct first_copy find_first(uint32_t note_type)
{
    struct first_copy first = {.note_type = note_type};
    dl_iterate_phdr(search_module, &first);
    return first;
}

void *copies_find_note(uint32_t type)
{
    return find_first(type).target;
}

const struct runtime *copies_find_keeper(void)
{
    const struct runtime *keeper = copies_find_note(WIRE_COPY_NOTE);
    if (!keeper)
        keeper = &this_copy;
    atomic_store_explicit(&copies_known_keeper, keeper, memory_order_relaxed);
    return keeper;
}

void copies_pin(void)
{
    const char *path = find_first(WIRE_COPY_NOTE).path;
    if (!dlsym || !path || !path[0])
        return;
    /* Naming dlopen itself would make every static link warn. */
    void *(*open_library)(const char *, int) = dlsym(RTLD_DEFAULT, "dlopen");
    if (open_library)
        open_library(path, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}
