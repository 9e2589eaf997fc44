#include "agent/loader.h"

#include "agent/next.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <sys/auxv.h>

enum { MOST_OBJECTS = 8192 };

/* glibc's struct dl_find_object, which older headers lack. */
struct found_object {
    uint64_t flags;
    void *start, *end;
    const struct link_map *object;
    uint64_t rest[12];
};

static int (*find_object)(void *address, struct found_object *found);
static const struct link_map *executable;
static uint64_t executable_header;
static size_t later_objects; /* that came with the executable */
static _Atomic uint32_t generation;

void loader_start(void)
{
    find_object = next_address(NEXT__dl_find_object);
    executable = next_first_object();
    for (const struct link_map *object = executable; object->l_next; object = object->l_next)
        later_objects++;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)getauxval(AT_PHDR);
    for (size_t i = 0; i < getauxval(AT_PHNUM) && !executable_header; i++) {
        if (segments[i].p_type == PT_LOAD)
            executable_header =
                (executable->l_addr + segments[i].p_vaddr) & -(uint64_t)SMALLEST_PAGE;
    }
}

/* Another thread may be changing the list, so each link is probed before it is read. */
static bool search_list(struct probe *probe, uint64_t address, struct loaded_object *object)
{
    *object = (struct loaded_object){0};
    const struct link_map *at = executable;
    struct link_map link;
    for (int i = 0; i < MOST_OBJECTS && probe_copy(probe, &link, (uint64_t)at, sizeof link); i++) {
        uint64_t header = at == executable ? executable_header : link.l_addr;
        if (header <= address && header > object->header)
            *object = (struct loaded_object){header, link.l_addr, (uint64_t)link.l_name};
        at = link.l_next;
    }
    return object->header != 0;
}

bool loader_find(struct probe *probe, uint64_t address, struct loaded_object *object)
{
    if (!find_object)
        return search_list(probe, address, object);
    struct found_object found;
    if (find_object((void *)address, &found) != 0)
        return false;
    /* Where the segments of an executable have gaps, `start` is that of one segment. */
    uint64_t header = found.object == executable ? executable_header : (uint64_t)found.start;
    *object = (struct loaded_object){header, found.object->l_addr, (uint64_t)found.object->l_name};
    return true;
}

bool loader_is_permanent(const struct loaded_object *object)
{
    const struct link_map *at = executable;
    for (size_t i = 0; at && i <= later_objects; i++, at = at->l_next) {
        if (at->l_addr == object->bias)
            return true;
    }
    return false;
}

uint32_t loader_generation(void)
{
    return generation;
}

/* dlopen is left alone: where it searches depends on who calls it. */
HOOK int dlclose(void *handle)
{
    int result = NEXT(dlclose)(handle);
    generation++;
    return result;
}
