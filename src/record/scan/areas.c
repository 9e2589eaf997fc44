/* Claims on stretches of addresses are made from the most particular to the most general, and each
 * address goes to the first. The kernel merges mappings of different owners, so they alone do not
 * tell. */
#include "record/scan/areas.h"

#include "base/procfs.h"
#include "base/text.h"
#include "record/smaps/owners.h"

#include <elf.h>

enum {
    CONTROL_BLOCK_BYTES = 2304, /* glibc's struct pthread, which holds the values of keys */
    USUAL_ALIGNMENT = 16,
    SMALL_BLOCK = 64 << 10, /* glibc maps no smaller one by itself */
    LARGEST_LOADER_MAPPING = 1 << 20,
    TOP_OF_STACK_BYTES = 8192,
};

struct claims {
    const struct area_sources *sources;
    bool has_other_allocator;
    area_list list;
};

static void claim(struct claims *claims, struct area area)
{
    if (area.start < area.end)
        vector_push(&claims->list, area);
}

static void exclude(struct claims *claims, uint64_t start, uint64_t end)
{
    claim(claims, (struct area){.start = start, .end = end, .kind = AREA_NONE});
}

static void claim_allocators(struct claims *claims, uint64_t start, uint64_t end)
{
    enum area_kind kind = claims->sources->has_unseen_blocks ? AREA_UNSEEN_HEAP : AREA_NONE;
    claim(claims, (struct area){.start = start, .end = end, .kind = kind});
}

static void exclude_agents_variables(struct claims *claims, const struct library *agent)
{
    int64_t offset;
    if (!library_thread_local_offset(agent, claims->sources->tid, &offset))
        return;
    VECTOR_EACH (thread, &claims->sources->standstill->threads) {
        uint64_t start = thread->thread_pointer + (uint64_t)offset;
        if (thread->thread_pointer)
            exclude(claims, start, start + library_thread_local_bytes(agent));
    }
}

static void exclude_tare(struct claims *claims)
{
    VECTOR_EACH (row, &claims->sources->layout->rows) {
        if (row->kind == MEMORY_TARE)
            exclude(claims, row->start, row->end);
    }
    VECTOR_EACH (library, claims->sources->libraries) {
        if (library_role(library->module) == LIBRARY_AGENT)
            exclude_agents_variables(claims, library);
    }
}

/* A sanitizer's shadow has no pointers, and looking for its few pages would take minutes. */
static void exclude_shadows(struct claims *claims)
{
    const uint64_t tebibyte = UINT64_C(1) << 40;
    VECTOR_EACH (row, &claims->sources->layout->rows) {
        if (row->end - row->start >= tebibyte && mapping_has_flag(row, "dd"))
            exclude(claims, row->start, row->end);
    }
}

static void claim_globals(struct claims *claims, const struct library *library)
{
    static const enum area_kind kinds[] = {[LIBRARY_OF_PROGRAM] = AREA_GLOBALS,
                                           [LIBRARY_ALLOCATOR] = AREA_NONE,
                                           [LIBRARY_LIBC] = AREA_LIBC_GLOBALS,
                                           [LIBRARY_AGENT] = AREA_NONE};
    VECTOR_EACH (segment, &library->module->binary.segments) {
        uint64_t start = library->bias + segment->address;
        if (segment->flags & PF_W)
            claim(claims, (struct area){.start = start,
                                        .end = start + segment->memory_size,
                                        .kind = kinds[library_role(library->module)]});
    }
}

static void claim_thread_locals(struct claims *claims, const struct still_thread *thread,
                                uint64_t bytes)
{
    uint64_t pointer = thread->thread_pointer;
    const struct smaps_row *row = layout_find(claims->sources->layout, pointer);
    if (!row)
        return;
#if defined(__x86_64__)
    uint64_t below = bytes, above = CONTROL_BLOCK_BYTES, table = pointer + sizeof pointer;
#else
    uint64_t below = CONTROL_BLOCK_BYTES, above = bytes + 2 * sizeof pointer, table = pointer;
#endif
    claim(claims, (struct area){table, table + sizeof table, AREA_THREAD_TABLE, thread->tid, NULL});
    claim(claims, (struct area){.start = pointer - LEAST(below, pointer - row->start),
                                .end = LEAST(pointer + above, row->end),
                                .kind = AREA_THREAD_LOCAL,
                                .tid = thread->tid});
}

/* All zeroes for a stack in a block, a variable or a mapping of the program's, which is scanned as
 * that. */
static struct address_range stack_of(const struct area_sources *sources,
                                     const struct still_thread *thread)
{
    uint64_t from = thread->live_from, pointer = thread->thread_pointer;
    const struct smaps_row *row = layout_find(sources->layout, from);
    if (!row || row->kind != MEMORY_STACK || objects_find(sources->objects, from) != NO_ID)
        return (struct address_range){0};
    bool ends_in_locals = pointer > from && pointer < row->end;
    /* A coroutine's may have others below it. */
    if (pointer && !ends_in_locals && strcmp(row->path, "[stack]") != 0)
        return (struct address_range){0};
    return (struct address_range){row->start, ends_in_locals ? pointer : row->end};
}

static void claim_threads(struct claims *claims)
{
    const struct area_sources *sources = claims->sources;
    uint64_t local_bytes = 0;
    VECTOR_EACH (library, sources->libraries) {
        uint64_t bytes = library_thread_local_bytes(library);
        local_bytes += bytes ? bytes + USUAL_ALIGNMENT : 0;
    }
    VECTOR_EACH (thread, &sources->standstill->threads) {
        struct address_range stack = stack_of(sources, thread);
        claim_thread_locals(claims, thread, local_bytes);
        claim(claims, (struct area){thread->live_from, stack.end, AREA_STACK, thread->tid, NULL});
    }
    VECTOR_EACH (thread, &sources->standstill->threads) {
        struct address_range stack = stack_of(sources, thread);
        if (stack.end)
            exclude(claims, stack.start, thread->live_from);
    }
}

/* Among small blocks lie the free lists of their allocator. */
static void claim_mapping(struct claims *claims, struct area area)
{
    const struct objects *objects = claims->sources->objects;
    uint32_t first = objects_from(objects, area.start), end = objects_from(objects, area.end);
    while (first < end && objects->items[first].self_size >= SMALL_BLOCK)
        first++;
    while (first < end && objects->items[end - 1].self_size >= SMALL_BLOCK)
        end--;
    if (first < end)
        claim_allocators(claims, objects->items[first].address, objects->items[end - 1].address);
    claim(claims, area);
}

static bool is_in_use(const struct area_sources *sources, uint64_t thread_pointer)
{
    VECTOR_EACH (thread, &sources->standstill->threads) {
        if (thread->thread_pointer == thread_pointer || !thread->live_from)
            return true;
    }
    return false;
}

/* glibc keeps the stack of a thread that has ended, and with it the thread's table of thread-local
 * blocks. On x86-64 the pointer to that lies between two words that point to the first of them. */
static void claim_spare_stack(struct claims *claims, const struct smaps_row *row)
{
    const struct objects *objects = claims->sources->objects;
    const uint64_t page = 4096;
    uint32_t above = objects_from(objects, row->start);
    uint64_t top =
        above < objects->count ? LEAST(objects->items[above].address & -page, row->end) : row->end;
    uint64_t words[TOP_OF_STACK_BYTES / sizeof(uint64_t)], start = top - sizeof words;
    if (top < row->start + sizeof words ||
        process_read(claims->sources->tid, start, words, sizeof words) != sizeof words)
        return;
    for (size_t i = COUNT_OF(words) - 3; i > 0; i--) {
        uint64_t address = start + i * sizeof words[0];
        if (words[i] != address || words[i + 2] != address)
            continue;
        if (is_in_use(claims->sources, address))
            return;
        uint64_t table = address + sizeof words[0];
        claim(claims, (struct area){table, table + sizeof table, AREA_THREAD_TABLE, 0, NULL});
        exclude(claims, row->start, top);
        return;
    }
}

/* Reading a device's memory can have effects. */
static bool is_device(const struct smaps_row *row)
{
    return mapping_has_flag(row, "io") || mapping_has_flag(row, "pf") ||
           (row->kind == MEMORY_FILE && starts_with(row->path, "/dev/"));
}

static void claim_row(struct claims *claims, const struct smaps_row *row)
{
    const uint32_t usable = SMAPS_READ | SMAPS_WRITE;
    if ((row->protection & usable) != usable || is_device(row))
        return;
    bool may_be_allocators = claims->has_other_allocator && row->kind == MEMORY_ANONYMOUS &&
                             row->end - row->start > LARGEST_LOADER_MAPPING;
    if (row->kind == MEMORY_HEAP || may_be_allocators)
        claim_allocators(claims, row->start, row->end);
    if (row->kind == MEMORY_STACK)
        claim_spare_stack(claims, row);
    claim_mapping(claims, (struct area){row->start, row->end, AREA_MAPPING, 0, row->path});
}

static int lower_first(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static area_list settle(const area_list *claims)
{
    AUTO_VECTOR VECTOR(uint64_t) edges = {0};
    VECTOR_EACH (area, claims) {
        vector_push(&edges, area->start);
        vector_push(&edges, area->end);
    }
    vector_sort(&edges, lower_first);
    AUTO_FREE const struct area **owners = mem_alloc(edges.count + 1, sizeof(struct area *));
    VECTOR_EACH (area, claims) {
        const uint64_t *edge =
            bsearch(&area->start, edges.items, edges.count, sizeof *edge, lower_first);
        for (; *edge < area->end; edge++) {
            if (!owners[edge - edges.items])
                owners[edge - edges.items] = area;
        }
    }
    area_list areas = {0};
    for (size_t i = 0; i + 1 < edges.count; i++) {
        if (!owners[i] || owners[i]->kind == AREA_NONE || edges.items[i] == edges.items[i + 1])
            continue;
        vector_push(&areas, *owners[i]);
        vector_last(&areas).start = edges.items[i];
        vector_last(&areas).end = edges.items[i + 1];
    }
    return areas;
}

area_list areas_find(const struct area_sources *sources)
{
    struct claims claims = {.sources = sources,
                            .has_other_allocator = owners_have_other_allocator(sources->layout)};
    exclude_tare(&claims);
    exclude_shadows(&claims);
    claim_threads(&claims);
    VECTOR_EACH (library, sources->libraries)
        claim_globals(&claims, library);
    VECTOR_EACH (mapping, &sources->objects->mappings)
        claim_mapping(&claims, (struct area){mapping->start, mapping->end, AREA_MAPPING, 0, ""});
    VECTOR_EACH (row, &sources->layout->rows)
        claim_row(&claims, row);
    area_list areas = settle(&claims.list);
    vector_free(&claims.list);
    return areas;
}
