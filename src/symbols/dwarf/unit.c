#include "symbols/dwarf/unit.h"

#include <elf.h>

enum { LONGEST_UNIT_HEADER = 40 };

static void find_code(struct dwarf_file *file, const struct binary *binary)
{
    file->code_start = UINT64_MAX;
    VECTOR_EACH (section, &binary->sections) {
        if (!(section->flags & SHF_EXECINSTR))
            continue;
        if (section->address < file->code_start)
            file->code_start = section->address;
        if (section->address + section->size > file->code_end)
            file->code_end = section->address + section->size;
    }
}

struct dwarf_file *dwarf_file_open(const struct binary *binary, bool is_split)
{
    static const char *const names[DEBUG_SECTION_COUNT] = {
        [DEBUG_INFO] = "info",         [DEBUG_ABBREV] = "abbrev",
        [DEBUG_STR] = "str",           [DEBUG_STR_OFFSETS] = "str_offsets",
        [DEBUG_RNGLISTS] = "rnglists", [DEBUG_RANGES] = "ranges",
        [DEBUG_ADDR] = "addr",         [DEBUG_LINE] = "line",
        [DEBUG_LINE_STR] = "line_str", [DEBUG_ARANGES] = "aranges",
    };
    struct dwarf_file *file = NEW(struct dwarf_file);
    for (size_t i = 0; i < (is_split ? DEBUG_RANGES : DEBUG_SECTION_COUNT); i++) {
        AUTO_FREE char *name = mem_printf(".debug_%s%s", names[i], is_split ? ".dwo" : "");
        file->sections[i] = section_open(binary, name);
    }
    find_code(file, binary);
    return file;
}

void dwarf_file_close(struct dwarf_file *file)
{
    if (!file)
        return;
    for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++)
        section_close(file->sections[i]);
    dwarf_free_abbreviations(file);
    map_free(&file->unit_by_offset);
    map_free(&file->name_by_offset);
    vector_free(&file->unit_starts);
    arena_free(&file->arena);
    free(file);
}

bool dwarf_file_is_damaged(const struct dwarf_file *file)
{
    for (size_t i = 0; file && i < DEBUG_SECTION_COUNT; i++)
        if (section_is_damaged(file->sections[i]))
            return true;
    return file && file->is_corrupt;
}

uint64_t dwarf_read_length(struct cursor *cursor, uint8_t *offset_size)
{
    uint64_t length = cursor_u32(cursor);
    *offset_size = length == UINT32_MAX ? 8 : 4;
    return length == UINT32_MAX ? cursor_u64(cursor) : length;
}

/* The offset just past the unit at `offset`, or 0. */
static uint64_t unit_end(struct dwarf_file *file, uint64_t offset)
{
    struct cursor cursor = section_view(file->sections[DEBUG_INFO], offset, LONGEST_UNIT_HEADER);
    uint8_t offset_size = 0;
    uint64_t length = dwarf_read_length(&cursor, &offset_size);
    if (cursor.failed || length > section_size(file->sections[DEBUG_INFO]) - offset - cursor.at) {
        file->is_corrupt = true;
        return 0;
    }
    return offset + cursor.at + length;
}

bool dwarf_unit_start(struct dwarf_file *file, size_t number, uint64_t *offset)
{
    while (file->unit_starts.count <= number) {
        bool is_first = file->unit_starts.count == 0;
        uint64_t next = is_first ? 0 : unit_end(file, vector_last(&file->unit_starts));
        if ((!is_first && next == 0) || next >= section_size(file->sections[DEBUG_INFO]))
            return false;
        vector_push(&file->unit_starts, next);
    }
    *offset = file->unit_starts.items[number];
    return true;
}

static bool read_header(struct dwarf_unit *unit, uint64_t abbreviations_base)
{
    struct dwarf_encoding *encoding = &unit->encoding;
    struct cursor cursor =
        section_view(unit->file->sections[DEBUG_INFO], unit->offset, LONGEST_UNIT_HEADER);
    dwarf_read_length(&cursor, &encoding->offset_size);
    uint16_t version = cursor_u16(&cursor);
    encoding->version = (uint8_t)version;
    unit->type = version >= 5 ? cursor_u8(&cursor) : DW_UT_compile;
    if (version >= 5)
        encoding->address_size = cursor_u8(&cursor);
    uint64_t abbreviations = cursor_uint(&cursor, encoding->offset_size);
    if (version < 5)
        encoding->address_size = cursor_u8(&cursor);
    if (unit->type == DW_UT_skeleton || unit->type == DW_UT_split_compile)
        unit->split_id = cursor_u64(&cursor);
    else if (unit->type == DW_UT_type || unit->type == DW_UT_split_type)
        cursor_skip(&cursor, 8 + encoding->offset_size);
    unit->entries_offset = unit->offset + cursor.at;
    unit->end = unit_end(unit->file, unit->offset);
    if (cursor.failed || version < 2 || version > 5 || unit->entries_offset >= unit->end ||
        (encoding->address_size != 4 && encoding->address_size != 8))
        return false;
    unit->abbreviations = dwarf_abbreviations(unit, abbreviations_base + abbreviations);
    return true;
}

static bool read_root(struct dwarf_unit *unit)
{
    struct dwarf_entry root;
    if (!dwarf_entry_at((struct dwarf_reference){unit, unit->entries_offset}, &root))
        return false;
    unit->addresses_base = dwarf_number(&root, FIELD_ADDRESSES_BASE, 0);
    unit->strings_base = dwarf_number(&root, FIELD_STRINGS_BASE, unit->strings_base);
    unit->range_lists_base = dwarf_number(&root, FIELD_RANGE_LISTS_BASE, unit->range_lists_base);
    unit->old_ranges_base = dwarf_number(&root, FIELD_OLD_RANGES_BASE, 0);
    unit->lines_offset = dwarf_number(&root, FIELD_LINES, UINT64_MAX);
    unit->split_id = dwarf_number(&root, FIELD_SPLIT_ID, unit->split_id);
    unit->language = dwarf_number(&root, FIELD_LANGUAGE, 0);
    dwarf_address(unit, dwarf_field(&root, FIELD_LOW_PC), &unit->base_address);
    struct arena *arena = &unit->file->arena;
    unit->folder = arena_strdup(arena, dwarf_string(unit, dwarf_field(&root, FIELD_FOLDER)));
    unit->split_name =
        arena_strdup(arena, dwarf_string(unit, dwarf_field(&root, FIELD_SPLIT_NAME)));
    return true;
}

struct dwarf_unit *dwarf_split_unit_at(struct dwarf_file *file,
                                       const struct dwarf_contributions *contributions,
                                       struct dwarf_unit *skeleton)
{
    const uint64_t *offsets = contributions->offsets;
    union map_value *known = map_find(&file->unit_by_offset, offsets[DEBUG_INFO]);
    if (known)
        return known->pointer;
    struct dwarf_unit *unit = arena_alloc(&file->arena, sizeof *unit);
    *unit = (struct dwarf_unit){.file = file, .offset = offsets[DEBUG_INFO], .skeleton = skeleton};
    bool is_whole = read_header(unit, offsets[DEBUG_ABBREV]);
    if (skeleton) {
        /* A split unit states no bases: its tables begin after their headers. */
        uint64_t length_size = unit->encoding.offset_size == 8 ? 12 : 4;
        unit->strings_base =
            offsets[DEBUG_STR_OFFSETS] + (unit->encoding.version >= 5 ? length_size + 4 : 0);
        unit->range_lists_base = offsets[DEBUG_RNGLISTS] + length_size + 8;
        unit->base_address = skeleton->base_address;
    }
    if (!is_whole || !read_root(unit)) {
        file->is_corrupt = true;
        unit = NULL;
    }
    map_insert(&file->unit_by_offset, offsets[DEBUG_INFO], NULL)->pointer = unit;
    return unit;
}

struct dwarf_unit *dwarf_unit_at(struct dwarf_file *file, uint64_t offset)
{
    return dwarf_split_unit_at(file, &(struct dwarf_contributions){.offsets[DEBUG_INFO] = offset},
                               NULL);
}

static struct dwarf_unit *unit_holding(struct dwarf_file *file, uint64_t offset)
{
    uint64_t start = 0;
    while (file->unit_starts.count == 0 || vector_last(&file->unit_starts) <= offset)
        if (!dwarf_unit_start(file, file->unit_starts.count, &start))
            break;
    size_t next = BISECT(i, 0, file->unit_starts.count, file->unit_starts.items[i] <= offset);
    return next > 0 ? dwarf_unit_at(file, file->unit_starts.items[next - 1]) : NULL;
}

struct dwarf_reference dwarf_follow(struct dwarf_unit *unit, const struct dwarf_value *value)
{
    struct dwarf_file *file = unit->file;
    switch (value ? value->form : 0) {
    case DW_FORM_ref1:
    case DW_FORM_ref2:
    case DW_FORM_ref4:
    case DW_FORM_ref8:
    case DW_FORM_ref_udata:
        return (struct dwarf_reference){unit, unit->offset + value->number};
    case DW_FORM_ref_addr:
        if (value->number >= unit->offset && value->number < unit->end)
            return (struct dwarf_reference){unit, value->number};
        return (struct dwarf_reference){unit->skeleton ? NULL : unit_holding(file, value->number),
                                        value->number};
    case DW_FORM_ref_sup4:
    case DW_FORM_ref_sup8:
    case DW_FORM_GNU_ref_alt:
        return (struct dwarf_reference){
            file->supplement ? unit_holding(file->supplement, value->number) : NULL, value->number};
    default:
        return (struct dwarf_reference){0};
    }
}
