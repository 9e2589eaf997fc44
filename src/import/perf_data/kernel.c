#include "import/perf_data/kernel.h"

#include "base/file.h"
#include "base/text.h"
#include "stacks/naming.h"
#include "symbols/kernel.h"

#include <elf.h>

enum { MOST_REGIONS = 1 << 16, NOTES_LIMIT = 64 << 10 };

static const char core_path[] = "[kernel.kallsyms]";

void perf_data_kernel_free(struct perf_data_kernel *kernel)
{
    frames_free(&kernel->frames);
    vector_free(&kernel->regions);
    vector_free(&kernel->unnamed);
    arena_free(&kernel->arena);
    map_free(&kernel->frame_ids);
    kernel_symbols_close(kernel->symbols);
}

static bool add_region(struct perf_data_kernel *kernel, struct kernel_region region)
{
    if (kernel->regions.count == MOST_REGIONS)
        return false;
    vector_push(&kernel->regions, region);
    map_free(&kernel->frame_ids);
    return true;
}

/* "[snd_hda]" for /lib/modules/snd-hda.ko.xz, as the kernel and perf's reports name it. */
static const char *module_name(struct arena *arena, const char *path)
{
    const char *file = path_basename(path) + (path[0] == '[');
    AUTO_FREE char *name = mem_printf("[%.*s]", (int)strcspn(file, ".]"), file);
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
    return arena_strdup(arena, name);
}

bool perf_data_kernel_map(struct perf_data_kernel *kernel, const struct raw_mapping *mapping,
                          const char *build_id)
{
    bool is_core = starts_with(mapping->path, core_path);
    if (!*build_id)
        build_id = perf_data_build_id_of(kernel->recording, is_core ? core_path : mapping->path);
    struct kernel_region region = {mapping->start, mapping->end,
                                   .build_id = arena_strdup(&kernel->arena, build_id)};
    if (is_core) {
        kernel->core = region;
        kernel->anchor = arena_strdup(&kernel->arena, mapping->path + strlen(core_path));
        kernel->anchor_address = mapping->file_offset;
        return true;
    }
    /* The rest are aliases of the core's entry code. */
    if (mapping->path[0] != '/' && mapping->path[0] != '[')
        return true;
    region.name = module_name(&kernel->arena, mapping->path);
    return add_region(kernel, region);
}

bool perf_data_kernel_add_function(struct perf_data_kernel *kernel, uint64_t start, uint64_t size,
                                   const char *name)
{
    return add_region(kernel, (struct kernel_region){start, start + size,
                                                     arena_strdup(&kernel->arena, name), "", true});
}

static struct perf_data_build_id running_build_id(void)
{
    AUTO_FREE char *bytes = NULL;
    size_t size = 0;
    error_free(file_read("/sys/kernel/notes", NOTES_LIMIT, &bytes, &size));
    for (struct cursor notes = cursor_over(bytes, size); cursor_left(&notes) > 0;) {
        uint64_t name_size = cursor_u32(&notes), id_size = cursor_u32(&notes);
        uint32_t type = cursor_u32(&notes);
        const uint8_t *name = cursor_bytes(&notes, name_size + -name_size % 4);
        const uint8_t *id = cursor_bytes(&notes, id_size + -id_size % 4);
        if (!notes.failed && type == NT_GNU_BUILD_ID && name_size == sizeof "GNU" &&
            memcmp(name, "GNU", name_size) == 0 && id_size > 0)
            return perf_data_spell_build_id(id, id_size);
    }
    return (struct perf_data_build_id){""};
}

/* Each boot may load the core at another address, and then the modules are elsewhere too. */
static bool try_symbols(struct perf_data_kernel *kernel, const char *path)
{
    error_free(kernel_symbols_open(path, &kernel->symbols));
    uint64_t anchor = kernel->symbols ? kernel_symbols_address(kernel->symbols, kernel->anchor) : 0;
    if (anchor == 0) {
        kernel_symbols_close(TAKE(kernel->symbols));
        return false;
    }
    kernel->to_symbols = anchor - kernel->anchor_address;
    kernel->knows_modules = !path && kernel->to_symbols == 0;
    return true;
}

static void open_symbols(struct perf_data_kernel *kernel)
{
    if (kernel->anchor_address != 0) {
        const char *build_id = kernel->core.build_id;
        bool is_running = *build_id ? strcmp(build_id, running_build_id().text) == 0
                                    : perf_data_is_from_here(kernel->recording);
        AUTO_FREE char *cached = perf_data_cached(build_id, "/kallsyms");
        if ((is_running && try_symbols(kernel, NULL)) || (cached && try_symbols(kernel, cached)))
            return;
    }
    catalog_note(
        kernel->frames.catalog, "[kernel]",
        "Kernel functions have no names: the symbols of the recorded kernel are neither in "
        "~/.debug nor readable in /proc/kallsyms.");
}

static void name_frame(struct perf_data_kernel *kernel, const struct kernel_frame *frame)
{
    struct symbol_info info;
    const char *module;
    if ((frame->module && !kernel->knows_modules) ||
        !kernel_symbols_lookup(kernel->symbols, frame->address + kernel->to_symbols, &info,
                               &module))
        return;
    AUTO_FREE char *bracketed = module ? mem_printf("[%s]", module) : NULL;
    info.function_start -= kernel->to_symbols;
    if (frame->module ? bracketed && strcmp(bracketed, frame->module) == 0 : !module)
        naming_add(catalog_batch(kernel->frames.catalog), frame->id, &info);
}

void perf_data_kernel_name_frames(struct perf_data_kernel *kernel)
{
    if (kernel->unnamed.count > 0)
        open_symbols(kernel);
    for (size_t i = 0; kernel->symbols && i < kernel->unnamed.count; i++)
        name_frame(kernel, &kernel->unnamed.items[i]);
}

static uint32_t add_frame(struct perf_data_kernel *kernel, uint64_t address)
{
    const struct kernel_region *region = &kernel->core;
    VECTOR_EACH (each, &kernel->regions) {
        if (address >= each->start && address < each->end)
            region = each;
    }
    struct mapping_row mapping =
        pseudo_mapping(region->name && !region->is_function ? region->name : "[kernel]");
    const struct kernel_region *image = region->is_function ? &kernel->core : region;
    mapping.build_id = image->build_id ? image->build_id : "";
    mapping.start = image->start;
    mapping.end = image->end;
    struct named_frame frame = {frames_mapping(&kernel->frames, mapping), .rel_pc = address};
    if (region->is_function && region->name) {
        frame.name = region->name;
        frame.name_size = strlen(region->name);
    }
    uint32_t frame_id = frames_intern(&kernel->frames, &frame);
    bool is_new = kernel->unnamed.count == 0 || frame_id > vector_last(&kernel->unnamed).id;
    if (is_new && !region->is_function)
        vector_push(&kernel->unnamed, {frame_id, address, region->name});
    return frame_id;
}

uint32_t perf_data_kernel_frame(struct perf_data_kernel *kernel, uint64_t address)
{
    bool is_new;
    union map_value *id = map_insert(&kernel->frame_ids, address, &is_new);
    if (is_new)
        id->number = add_frame(kernel, address);
    return (uint32_t)id->number;
}
