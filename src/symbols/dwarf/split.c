#include "symbols/dwarf/split.h"

#include "base/file.h"

/* The paths at which a file of this name may be, beside the binary or in a debug folder. */
struct candidates {
    VECTOR(const char *) paths;
    struct arena arena;
};

static void add_candidate(struct candidates *candidates, const char *folder, const char *name)
{
    AUTO_FREE char *path =
        name[0] == '/' || !folder ? mem_strdup(name) : mem_printf("%s/%s", folder, name);
    vector_push(&candidates->paths, arena_strdup(&candidates->arena, path));
}

static void add_usual_candidates(struct candidates *candidates, const struct debug_search *search,
                                 const char *name)
{
    add_candidate(candidates, search->folder, name);
    VECTOR_EACH (folder, &search->folders)
        add_candidate(candidates, *folder, name);
}

static void candidates_free(struct candidates *candidates)
{
    vector_free(&candidates->paths);
    arena_free(&candidates->arena);
}

static int section_of_column(uint32_t column, bool is_version_5)
{
    switch (column) {
    case DW_SECT_INFO:
        return DEBUG_INFO;
    case DW_SECT_ABBREV:
        return DEBUG_ABBREV;
    case DW_SECT_STR_OFFSETS:
        return DEBUG_STR_OFFSETS;
    case DW_SECT_RNGLISTS:
        return is_version_5 ? DEBUG_RNGLISTS : -1;
    default:
        return -1;
    }
}

/* .debug_cu_index is a hash table from the ids of units to rows of offsets. */
static bool find_in_index(const struct binary_bytes *bytes, uint64_t id,
                          struct dwarf_contributions *contributions)
{
    struct cursor index = cursor_over(bytes->bytes, bytes->size);
    bool is_version_5 = cursor_u32(&index) == 5;
    uint64_t columns = cursor_u32(&index);
    cursor_u32(&index); /* the number of units */
    uint64_t slots = cursor_u32(&index);
    struct cursor ids = cursor_part(&index, 8 * slots);
    struct cursor rows = cursor_part(&index, 4 * slots);
    struct cursor kinds = cursor_part(&index, 4 * columns);
    for (uint64_t tries = 0; tries < slots && !index.failed; tries++) {
        uint64_t slot = (id + tries * (id >> 32 | 1)) & (slots - 1);
        cursor_seek(&ids, 8 * slot);
        cursor_seek(&rows, 4 * slot);
        uint32_t row = cursor_u32(&rows);
        if (row == 0)
            return false;
        if (cursor_u64(&ids) != id)
            continue;
        cursor_skip(&index, 4 * columns * (row - 1));
        for (uint64_t column = 0; column < columns; column++) {
            int section = section_of_column(cursor_u32(&kinds), is_version_5);
            uint32_t offset = cursor_u32(&index);
            if (section >= 0)
                contributions->offsets[section] = offset;
        }
        return !index.failed;
    }
    return false;
}

static bool is_package(const struct elf_file *file, void *index)
{
    return binary_copy_section(&file->binary, ".debug_cu_index", index);
}

static void open_package(struct split_files *split, struct debug_search *search)
{
    split->has_sought_package = true;
    AUTO(candidates_free) struct candidates candidates = {0};
    AUTO_FREE char *name = mem_printf("%s.dwp", path_basename(search->path));
    add_usual_candidates(&candidates, search, name);
    vector_push(&candidates.paths, NULL);
    split->package_file =
        find_elf_file(search, candidates.paths.items, is_package, &split->package_index);
    if (split->package_file) {
        split->package = dwarf_file_open(&split->package_file->binary, true);
        vector_push(&split->files, split->package);
    }
}

static struct dwarf_unit *other_half(struct dwarf_file *file,
                                     const struct dwarf_contributions *contributions,
                                     struct dwarf_unit *skeleton)
{
    struct dwarf_unit *unit = dwarf_split_unit_at(file, contributions, skeleton);
    return unit && unit->split_id == skeleton->split_id ? unit : NULL;
}

static bool holds_other_half(const struct elf_file *candidate, void *context)
{
    struct dwarf_unit *skeleton = context;
    struct dwarf_file *file = dwarf_file_open(&candidate->binary, true);
    struct dwarf_contributions contributions = {0};
    for (size_t i = 0; dwarf_unit_start(file, i, &contributions.offsets[DEBUG_INFO]); i++) {
        skeleton->split = other_half(file, &contributions, skeleton);
        if (skeleton->split) {
            /* A program can have more of these files than a process may keep open. */
            for (size_t section = 0; section < DEBUG_SECTION_COUNT; section++)
                section_detach(file->sections[section]);
            return true;
        }
    }
    dwarf_file_close(file);
    return false;
}

static void open_own_file(struct split_files *split, struct debug_search *search,
                          struct dwarf_unit *skeleton)
{
    AUTO(candidates_free) struct candidates candidates = {0};
    add_candidate(&candidates, skeleton->folder, skeleton->split_name);
    add_usual_candidates(&candidates, search, skeleton->split_name);
    add_usual_candidates(&candidates, search, path_basename(skeleton->split_name));
    vector_push(&candidates.paths, NULL);
    elf_file_close(find_elf_file(search, candidates.paths.items, holds_other_half, skeleton));
    if (skeleton->split)
        vector_push(&split->files, skeleton->split->file);
    else
        debug_search_complain(
            search, "%s is missing or of another build, so inlined functions of %s are not shown",
            candidates.paths.items[0], search->path);
}

struct dwarf_unit *split_files_find(struct split_files *split, struct debug_search *search,
                                    struct dwarf_unit *skeleton)
{
    if (skeleton->has_sought_split || !skeleton->split_name)
        return skeleton->split;
    skeleton->has_sought_split = true;
    if (!split->has_sought_package)
        open_package(split, search);
    struct dwarf_contributions contributions = {0};
    if (split->package && find_in_index(&split->package_index, skeleton->split_id, &contributions))
        skeleton->split = other_half(split->package, &contributions, skeleton);
    if (!skeleton->split)
        open_own_file(split, search, skeleton);
    return skeleton->split;
}

void split_files_free(struct split_files *split)
{
    vector_free(&split->files);
    elf_file_close(split->package_file);
    binary_bytes_free(&split->package_index);
}
