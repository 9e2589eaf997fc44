/* Named heaps. The agent keeps all their state, so every copy of the runtime goes straight to it.
 * Calls are passed on last, which keeps these functions out of the stacks. */
#include "runtime/copies.h"
#include "wire/bridge.h"
#include "wire/note.h"

static const struct wire_heaps_bridge no_agent;
static _Atomic(const struct wire_heaps_bridge *) known_agent;

/* The agent is preloaded, so it is there from the start or never. */
static const struct wire_heaps_bridge *find_agent(void)
{
    const struct wire_heaps_bridge *agent =
        atomic_load_explicit(&known_agent, memory_order_relaxed);
    if (!agent) {
        agent = copies_find_note(WIRE_HEAPS_NOTE);
        if (!agent || agent->size < sizeof *agent)
            agent = &no_agent;
        atomic_store_explicit(&known_agent, agent, memory_order_relaxed);
    }
    return agent;
}

/* A later call from inside malloc then never takes the loader's lock. */
__attribute__((constructor(101))) static void find_agent_early(void)
{
    find_agent();
}

static tare_heap_t heap_number(const char *name)
{
    const struct wire_heaps_bridge *agent = find_agent();
    return agent->name ? agent->name(name ? name : "(null)") : TARE_NO_HEAP_;
}
EXPORT_AS(tare_heap, heap_number);

static void heap_allocated(tare_heap_t heap, uint64_t address, uint64_t size)
{
    const struct wire_heaps_bridge *agent = find_agent();
    if (agent->allocated)
        agent->allocated(heap, (const void *)(uintptr_t)address, size);
}
EXPORT_AS(tare_heap_alloc_named, heap_allocated);

static void heap_freed(tare_heap_t heap, uint64_t address)
{
    const struct wire_heaps_bridge *agent = find_agent();
    if (agent->freed)
        agent->freed(heap, (const void *)(uintptr_t)address);
}
EXPORT_AS(tare_heap_free_named, heap_freed);

void tare_heap_alloc(const char *name, uint64_t address, uint64_t size)
{
    heap_allocated(heap_number(name), address, size);
}

void tare_heap_free(const char *name, uint64_t address)
{
    heap_freed(heap_number(name), address);
}
