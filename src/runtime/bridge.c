#include "runtime/bridge.h"

#include "runtime/copies.h"
#include "runtime/names.h"
#include "wire/note.h"

static struct wire_bridge *bridge;

static size_t list_stages(const char **names, size_t capacity)
{
    size_t count = 0;
    for (const struct cell *stage = thread.stage; stage->outer && count < capacity;
         stage = stage->outer) {
        if (stage->text)
            names[count++] = stage->text;
    }
    return count;
}

void bridge_open(void)
{
    struct wire_bridge *found = copies_find_note(WIRE_BRIDGE_NOTE);
    if (!found || found->size < sizeof *found)
        return;
    bridge = found;
    bridge->list_stages = list_stages;
}

void bridge_connect(struct cell *cell, enum wire_total_kind kind)
{
    if (!bridge || (kind != WIRE_STAGE && kind != WIRE_PROGRESS && kind != WIRE_LATENCY))
        return;
    cell->text = name_text(cell->name);
    if (kind == WIRE_PROGRESS)
        cell->visits = bridge->point(WIRE_POINT_THROUGHPUT, cell->text);
    if (kind == WIRE_LATENCY) {
        cell->arrivals = bridge->point(WIRE_POINT_BEGIN, cell->text);
        cell->visits = bridge->point(WIRE_POINT_END, cell->text);
    }
}
