#include "agent/causal/runtime.h"

#include "agent/causal/annex.h"
#include "wire/note.h"

__attribute__((used)) static struct wire_bridge bridge = {.size = sizeof bridge,
                                                          .point = annex_point};

WIRE_NOTE(WIRE_BRIDGE_NOTE, bridge);

size_t runtime_open_stages(const char **names, size_t capacity)
{
    wire_stage_lister *list = bridge.list_stages;
    return list ? list(names, capacity) : 0;
}
