/* The values of attributes, in each of their forms. */
#include "symbols/dwarf/unit.h"

int dwarf_form_size(struct dwarf_encoding encoding, uint64_t form)
{
    switch (form) {
    case DW_FORM_flag_present:
    case DW_FORM_implicit_const:
        return 0;
    case DW_FORM_data1:
    case DW_FORM_ref1:
    case DW_FORM_flag:
    case DW_FORM_strx1:
    case DW_FORM_addrx1:
        return 1;
    case DW_FORM_data2:
    case DW_FORM_ref2:
    case DW_FORM_strx2:
    case DW_FORM_addrx2:
        return 2;
    case DW_FORM_strx3:
    case DW_FORM_addrx3:
        return 3;
    case DW_FORM_data4:
    case DW_FORM_ref4:
    case DW_FORM_ref_sup4:
    case DW_FORM_strx4:
    case DW_FORM_addrx4:
        return 4;
    case DW_FORM_data8:
    case DW_FORM_ref8:
    case DW_FORM_ref_sup8:
    case DW_FORM_ref_sig8:
        return 8;
    case DW_FORM_data16:
        return 16;
    case DW_FORM_addr:
        return encoding.address_size;
    case DW_FORM_ref_addr:
        return encoding.version == 2 ? encoding.address_size : encoding.offset_size;
    case DW_FORM_strp:
    case DW_FORM_line_strp:
    case DW_FORM_strp_sup:
    case DW_FORM_sec_offset:
    case DW_FORM_GNU_ref_alt:
    case DW_FORM_GNU_strp_alt:
        return encoding.offset_size;
    default:
        return -1;
    }
}

struct dwarf_value dwarf_read_value(struct dwarf_encoding encoding, struct cursor *cursor,
                                    uint64_t form)
{
    if (form == DW_FORM_indirect)
        form = cursor_uleb(cursor);
    struct dwarf_value value = {.form = form};
    int size = dwarf_form_size(encoding, form);
    if (size == 4) { /* the commonest, which a constant size makes one load */
        value.number = cursor_u32(cursor);
        return value;
    }
    if (size >= 0) {
        if (size > 0 && size <= 8)
            value.number = cursor_uint(cursor, (size_t)size);
        else
            cursor_skip(cursor, (size_t)size);
        return value;
    }
    switch (form) {
    case DW_FORM_string:
        value.text = cursor_string(cursor);
        break;
    case DW_FORM_sdata:
        value.number = (uint64_t)cursor_sleb(cursor);
        break;
    case DW_FORM_udata:
    case DW_FORM_ref_udata:
    case DW_FORM_strx:
    case DW_FORM_addrx:
    case DW_FORM_loclistx:
    case DW_FORM_rnglistx:
    case DW_FORM_GNU_addr_index:
    case DW_FORM_GNU_str_index:
        value.number = cursor_uleb(cursor);
        break;
    case DW_FORM_block1:
        cursor_skip(cursor, cursor_u8(cursor));
        break;
    case DW_FORM_block2:
        cursor_skip(cursor, cursor_u16(cursor));
        break;
    case DW_FORM_block4:
        cursor_skip(cursor, cursor_u32(cursor));
        break;
    case DW_FORM_block:
    case DW_FORM_exprloc:
        cursor_skip(cursor, cursor_uleb(cursor));
        break;
    default:
        cursor_fail(cursor);
    }
    return value;
}

bool dwarf_table_item(struct section *section, uint64_t base, uint64_t index, uint8_t size,
                      uint64_t *item)
{
    struct cursor cursor = section_view(section, base + index * size, size);
    *item = cursor_uint(&cursor, size);
    return !cursor.failed;
}

static const char *string_in(struct dwarf_file *file, enum dwarf_section section, uint64_t offset)
{
    const char *text = file ? section_string(file->sections[section], offset) : NULL;
    if (file && !text)
        file->is_corrupt = true;
    return text;
}

const char *dwarf_string(const struct dwarf_unit *unit, const struct dwarf_value *value)
{
    uint64_t offset = 0;
    switch (value ? value->form : 0) {
    case DW_FORM_string:
        return value->text;
    case DW_FORM_strp:
        return string_in(unit->file, DEBUG_STR, value->number);
    case DW_FORM_line_strp:
        return string_in(unit->file, DEBUG_LINE_STR, value->number);
    case DW_FORM_strp_sup:
    case DW_FORM_GNU_strp_alt:
        return string_in(unit->file->supplement, DEBUG_STR, value->number);
    case DW_FORM_strx:
    case DW_FORM_strx1:
    case DW_FORM_strx2:
    case DW_FORM_strx3:
    case DW_FORM_strx4:
    case DW_FORM_GNU_str_index:
        if (!dwarf_table_item(unit->file->sections[DEBUG_STR_OFFSETS], unit->strings_base,
                              value->number, unit->encoding.offset_size, &offset))
            offset = UINT64_MAX;
        return string_in(unit->file, DEBUG_STR, offset);
    default:
        return NULL;
    }
}

bool dwarf_address(const struct dwarf_unit *unit, const struct dwarf_value *value,
                   uint64_t *address)
{
    const struct dwarf_unit *linked = unit->skeleton ? unit->skeleton : unit;
    switch (value ? value->form : 0) {
    case DW_FORM_addr:
        *address = value->number;
        return true;
    case DW_FORM_addrx:
    case DW_FORM_addrx1:
    case DW_FORM_addrx2:
    case DW_FORM_addrx3:
    case DW_FORM_addrx4:
    case DW_FORM_GNU_addr_index:
        return dwarf_table_item(linked->file->sections[DEBUG_ADDR], linked->addresses_base,
                                value->number, unit->encoding.address_size, address);
    default:
        return false;
    }
}
