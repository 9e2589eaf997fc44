/* Where the named heaps of tare.h come in. Their numbers come from the program, so each is checked.
 */
#include "agent/heap/track.h"
#include "wire/bridge.h"
#include "wire/heap.h"
#include "wire/note.h"

static bool is_block(uint32_t heap, const void *address)
{
    return heap >= WIRE_FIRST_NAMED_HEAP && heap != TRACK_NO_HEAP && address;
}

static void allocated(uint32_t heap, const void *address, size_t size)
{
    if (is_block(heap, address))
        track_allocation(heap, address, size);
}

static void freed(uint32_t heap, const void *address)
{
    if (is_block(heap, address))
        track_free(heap, address);
}

__attribute__((used)) static const struct wire_heaps_bridge heaps_bridge = {
    sizeof heaps_bridge, track_name_heap, allocated, freed};

WIRE_NOTE(WIRE_HEAPS_NOTE, heaps_bridge);
