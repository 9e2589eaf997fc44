#include "agent/causal/binaries.h"

#include "agent/causal/annex.h"
#include "agent/channel.h"
#include "agent/next.h"
#include "wire/kernel.h"

enum {
    KNOWN_BINARIES = 256,
    NAP_NS = 200000,
    LONGEST_WAIT_NAPS = 50000,
};

/* Any thread may read or replace one, so `version` is odd while it changes. */
struct known_binary {
    _Atomic uint32_t version, generation, number;
    _Atomic uint64_t start, end, bias;
};

static struct known_binary known[KNOWN_BINARIES];
static _Atomic uint32_t known_count;

static bool recall(uint64_t *address, uint32_t *binary)
{
    uint32_t count = known_count, generation = loader_generation();
    for (uint32_t i = 0; i < count && i < KNOWN_BINARIES; i++) {
        const struct known_binary *entry = &known[i];
        uint32_t version = entry->version;
        if (*address < entry->start || *address >= entry->end || entry->generation != generation)
            continue;
        uint64_t bias = entry->bias;
        *binary = entry->number;
        if (version % 2 == 0 && version == entry->version) {
            *address -= bias;
            return true;
        }
    }
    return false;
}

/* After a dlclose every binary is met anew. */
static bool was_met_before(uint32_t number, uint64_t bias)
{
    for (uint32_t i = 0; i < known_count && i < KNOWN_BINARIES; i++) {
        if (known[i].number == number && known[i].bias == bias)
            return true;
    }
    return false;
}

static void remember(const struct module *module, uint32_t generation, uint32_t number)
{
    struct known_binary *entry = &known[known_count++ % KNOWN_BINARIES];
    entry->version++;
    entry->start = module->object.header;
    entry->end = module->end;
    entry->bias = module->object.bias;
    entry->number = number;
    entry->generation = generation;
    entry->version++;
}

static struct wire_load *tell_of_load(uint32_t binary, uint64_t bias)
{
    struct wire_task task = channel_task();
    if (!annex->awaits_loads || task.pid_space != 0)
        return NULL;
    struct wire_load *load = &annex->loads[annex->load_count++ % WIRE_LOADS];
    load->binary = binary;
    load->bias = bias;
    load->pid = task.pid;
    return load;
}

/* `*load` becomes the message about it, if one was sent. */
static bool learn(uint64_t address, struct module_paths *paths, struct wire_load **load)
{
    uint32_t generation = loader_generation();
    struct probe probe = {0};
    struct module module;
    if (!module_read(&module, &probe, address, paths))
        return false;
    const char *path = module_path(&module, &probe, paths);
    if (!path[0])
        return false;
    uint32_t kind = paths->name[0] ? WIRE_LIBRARY : WIRE_EXECUTABLE;
    int number = annex_title(annex->binaries, WIRE_BINARIES, kind, path);
    if (number < 0)
        return false;
    if (!was_met_before((uint32_t)number, module.object.bias))
        *load = tell_of_load((uint32_t)number, module.object.bias);
    remember(&module, generation, (uint32_t)number);
    return true;
}

bool binaries_locate(uint64_t *address, uint32_t *binary, struct module_paths *paths)
{
    struct wire_load *load;
    return recall(address, binary) || (learn(*address, paths, &load) && recall(address, binary));
}

static void await_controller(const struct wire_load *load)
{
    int32_t pid = channel_task().pid;
    for (int i = 0; i < LONGEST_WAIT_NAPS && load->pid == pid && channel_is_open(); i++) {
        kernel_nap(NAP_NS);
        channel_check_recorder();
    }
}

void binaries_announce_all(void)
{
    static struct module_paths paths;
    struct wire_load *last = NULL;
    size_t count = 0;
    for (const struct link_map *object = next_first_object(); object; object = object->l_next) {
        learn((uint64_t)object->l_ld, &paths, &last);
        if (last && (!object->l_next || ++count % (WIRE_LOADS / 4) == 0))
            await_controller(last);
    }
}
