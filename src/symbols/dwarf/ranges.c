/* The addresses that an entry covers. */
#include "symbols/dwarf/unit.h"

enum { LONGEST_ITEM = 24 };

struct range_reader {
    const struct dwarf_unit *unit;
    const struct dwarf_unit *linked; /* the skeleton of a split unit, else the unit */
    uint64_t base;
    bool is_base_discarded;
    struct range_index *index;
    uint64_t value;
    size_t count;
};

static void add_range(struct range_reader *reader, uint64_t low, uint64_t high)
{
    if (dwarf_is_code(reader->linked->file, low))
        range_index_add(reader->index, low, high, reader->value);
}

static void add_offsets(struct range_reader *reader, uint64_t low, uint64_t high)
{
    if (!reader->is_base_discarded)
        add_range(reader, reader->base + low, reader->base + high);
}

static void set_base(struct range_reader *reader, uint64_t base)
{
    reader->base = base;
    reader->is_base_discarded = !dwarf_is_code(reader->linked->file, base);
}

/* .debug_ranges, before DWARF 5. */
static bool read_pairs(struct range_reader *reader, uint64_t offset)
{
    size_t size = reader->unit->encoding.address_size;
    uint64_t base_mark = size == 8 ? UINT64_MAX : UINT32_MAX;
    for (;; offset += 2 * size, reader->count++) {
        struct cursor pair =
            section_view(reader->linked->file->sections[DEBUG_RANGES], offset, 2 * size);
        uint64_t low = cursor_uint(&pair, size);
        uint64_t high = cursor_uint(&pair, size);
        if (pair.failed || (low == 0 && high == 0))
            return !pair.failed;
        if (low == base_mark) {
            set_base(reader, high);
            /* Compilers return to absolute addresses with a base of 0. */
            reader->is_base_discarded &= high != 0;
        } else {
            add_offsets(reader, low, high);
        }
    }
}

static uint64_t read_address(const struct range_reader *reader, struct cursor *item, bool is_index)
{
    struct dwarf_value value =
        dwarf_read_value(reader->unit->encoding, item, is_index ? DW_FORM_addrx : DW_FORM_addr);
    uint64_t address = 0;
    if (!dwarf_address(reader->unit, &value, &address))
        cursor_fail(item);
    return address;
}

/* .debug_rnglists */
static bool read_list(struct range_reader *reader, uint64_t offset)
{
    for (;; reader->count++) {
        struct cursor item =
            section_view(reader->unit->file->sections[DEBUG_RNGLISTS], offset, LONGEST_ITEM);
        uint8_t kind = cursor_u8(&item);
        uint64_t low = 0;
        switch (kind) {
        case DW_RLE_end_of_list:
            return !item.failed;
        case DW_RLE_base_address:
        case DW_RLE_base_addressx:
            set_base(reader, read_address(reader, &item, kind == DW_RLE_base_addressx));
            break;
        case DW_RLE_offset_pair:
            low = cursor_uleb(&item);
            add_offsets(reader, low, cursor_uleb(&item));
            break;
        case DW_RLE_start_end:
        case DW_RLE_startx_endx:
            low = read_address(reader, &item, kind == DW_RLE_startx_endx);
            add_range(reader, low, read_address(reader, &item, kind == DW_RLE_startx_endx));
            break;
        case DW_RLE_start_length:
        case DW_RLE_startx_length:
            low = read_address(reader, &item, kind == DW_RLE_startx_length);
            add_range(reader, low, low + cursor_uleb(&item));
            break;
        default:
            return false;
        }
        if (item.failed)
            return false;
        offset += item.at;
    }
}

static bool read_ranges(struct range_reader *reader, uint64_t form, uint64_t number)
{
    const struct dwarf_unit *unit = reader->unit;
    if (unit->encoding.version < 5)
        return read_pairs(reader, number + (unit->skeleton ? unit->skeleton->old_ranges_base : 0));
    if (form != DW_FORM_rnglistx)
        return read_list(reader, number);
    uint64_t offset = 0;
    return dwarf_table_item(unit->file->sections[DEBUG_RNGLISTS], unit->range_lists_base, number,
                            unit->encoding.offset_size, &offset) &&
           read_list(reader, unit->range_lists_base + offset);
}

size_t dwarf_add_ranges(const struct dwarf_unit *unit, const struct dwarf_entry *entry,
                        struct range_index *index, uint64_t value)
{
    struct range_reader reader = {.unit = unit,
                                  .linked = unit->skeleton ? unit->skeleton : unit,
                                  .base = unit->base_address,
                                  .index = index,
                                  .value = value};
    const struct dwarf_value *list = dwarf_field(entry, FIELD_RANGES);
    if (list) {
        if (!read_ranges(&reader, list->form, dwarf_number(entry, FIELD_RANGES, UINT64_MAX)))
            unit->file->is_corrupt = true;
        return reader.count;
    }
    uint64_t low = 0;
    uint64_t high = 0;
    if (!dwarf_address(unit, dwarf_field(entry, FIELD_LOW_PC), &low))
        return 0;
    if (!dwarf_address(unit, dwarf_field(entry, FIELD_HIGH_PC), &high))
        high = low + dwarf_number(entry, FIELD_HIGH_PC, 0);
    add_range(&reader, low, high);
    return 1;
}
