#include "stacks/space.h"

#include "base/clock.h"
#include "base/procfs.h"
#include "base/text.h"

struct space *space_new(struct module_set *modules, pid_t pid, int64_t born,
                        const struct space *parent)
{
    struct space *space = NEW(struct space);
    space->pid = pid;
    space->modules = modules;
    generated_init(&space->generated, pid, born);
    space->generated.is_past = modules->is_past;
    if (!parent)
        return space;
    VECTOR_EACH (region, &parent->regions) {
        vector_push(&space->regions, *region);
        if (region->module)
            region->module->users++;
    }
    return space;
}

static void release(struct space *space, const struct region *region)
{
    if (region->module)
        module_release(space->modules, region->module);
}

void space_free(struct space *space)
{
    if (!space)
        return;
    VECTOR_EACH (region, &space->regions)
        release(space, region);
    vector_free(&space->regions);
    generated_free(&space->generated);
    free(space);
}

/* The first region that ends after the address. */
static size_t first_after(const struct space *space, uint64_t address)
{
    return BISECT(i, 0, space->regions.count, space->regions.items[i].end <= address);
}

const struct region *space_search(struct space *space, uint64_t address)
{
    size_t at = first_after(space, address);
    if (at == space->regions.count || space->regions.items[at].start > address)
        return NULL;
    space->last_found = at;
    return &space->regions.items[at];
}

static struct region part_of(struct region region, uint64_t start, uint64_t end)
{
    region.file_offset += start - region.start;
    region.start = start;
    region.end = end;
    if (region.module)
        region.module->users++;
    return region;
}

static void insert(struct space *space, struct region added)
{
    size_t first = first_after(space, added.start), past = first, count = space->regions.count;
    while (past < count && space->regions.items[past].start < added.end)
        past++;

    struct region replacements[3];
    size_t replacement_count = 0;
    const struct region *old = space->regions.items;
    if (first < past && old[first].start < added.start)
        replacements[replacement_count++] = part_of(old[first], old[first].start, added.start);
    replacements[replacement_count++] = added;
    if (first < past && old[past - 1].end > added.end)
        replacements[replacement_count++] = part_of(old[past - 1], added.end, old[past - 1].end);
    for (size_t i = first; i < past; i++)
        release(space, &old[i]);

    vector_reserve(&space->regions, count + replacement_count);
    struct region *items = space->regions.items;
    memmove(items + first + replacement_count, items + past, (count - past) * sizeof *items);
    memcpy(items + first, replacements, replacement_count * sizeof *items);
    space->regions.count = count - (past - first) + replacement_count;
}

/* The kernel gives anonymous memory several names. */
bool space_maps_a_file(const char *path)
{
    static const char *const anonymous[] = {"//anon", "/dev/zero", "/anon_hugepage", "/SYSV", NULL};
    if (starts_with_any(path, anonymous))
        return false;
    return path[0] == '/' || strcmp(path, "[vdso]") == 0;
}

static void place_in_module(struct region *region, struct module *module)
{
    uint64_t offset = region->file_offset, length = region->end - region->start, bias = 0;
    const struct binary_segment *segment = NULL;
    if (!module->problem && binary_load_bias(&module->binary, offset, length, &bias))
        segment = binary_mapped_segment(&module->binary, offset, length);
    region->module = module;
    region->segment_offset = segment ? segment->offset : offset;
    region->to_module = offset - region->start + bias;
}

void space_map(struct space *space, int64_t time, const struct raw_mapping *mapping)
{
    if (mapping->end <= mapping->start)
        return;
    if (generated_adopt_dump(&space->generated, mapping->path))
        return;
    struct region region = {
        .start = mapping->start, .end = mapping->end, .file_offset = mapping->file_offset};
    if (space_maps_a_file(mapping->path)) {
        struct mapping_event event = {space->pid, time, mapping};
        struct module *module = module_acquire(space->modules, &event);
        /* JIT compilers that keep code from being writable map it through a memfd. */
        if (module->problem && starts_with(mapping->path, "/memfd:"))
            module_release(space->modules, module);
        else
            place_in_module(&region, module);
    }
    insert(space, region);
}

bool space_read_from_procfs(struct space *space)
{
    AUTO(procfs_maps_free) struct procfs_maps maps = {0};
    if (!procfs_read_maps(space->pid, &maps))
        return false;
    int64_t now = clock_now();
    VECTOR_EACH (line, &maps.mappings) {
        struct raw_mapping mapping = {line->start, line->end,  line->offset,
                                      line->inode, line->path, NULL};
        if (line->executable)
            space_map(space, now, &mapping);
    }
    return true;
}
