/* Entries, and the abbreviations that give their layout. */
#include "symbols/dwarf/unit.h"

enum {
    LONGEST_ABBREVIATION = 512,
    USUAL_ENTRY = 256,
};

struct attribute {
    int64_t constant; /* of DW_FORM_implicit_const */
    uint16_t form;
    uint8_t field;
};

struct abbreviation {
    uint32_t tag;
    uint32_t first_attribute, attribute_count;
    int32_t skipped_size; /* of the attributes, if it is fixed and none is wanted; else -1 */
    bool has_children;
};

/* It is read only as far as the codes that have been asked for. */
struct abbreviation_table {
    uint64_t next_offset;
    bool is_complete;
    VECTOR(struct abbreviation) abbreviations;
    VECTOR(struct attribute) attributes;
    struct map index_by_code; /* for codes that are not their index plus 1 */
};

struct abbreviation_table *dwarf_abbreviations(struct dwarf_unit *unit, uint64_t offset)
{
    struct dwarf_encoding encoding = unit->encoding;
    uint64_t key =
        offset << 16 | encoding.version << 8 | encoding.address_size << 4 | encoding.offset_size;
    union map_value *known = map_insert(&unit->file->abbreviation_tables, key, NULL);
    if (!known->pointer) {
        struct abbreviation_table *table = NEW(struct abbreviation_table);
        table->next_offset = offset;
        known->pointer = table;
    }
    return known->pointer;
}

void dwarf_free_abbreviations(struct dwarf_file *file)
{
    MAP_EACH (known, &file->abbreviation_tables) {
        struct abbreviation_table *table = known->value.pointer;
        vector_free(&table->abbreviations);
        vector_free(&table->attributes);
        map_free(&table->index_by_code);
        free(table);
    }
    map_free(&file->abbreviation_tables);
}

static enum dwarf_field field_of(uint64_t attribute)
{
    static const struct {
        uint16_t attribute;
        uint8_t field;
    } fields[] = {
        {DW_AT_name, FIELD_NAME},
        {DW_AT_linkage_name, FIELD_LINKAGE_NAME},
        {DW_AT_MIPS_linkage_name, FIELD_LINKAGE_NAME},
        {DW_AT_abstract_origin, FIELD_ORIGIN},
        {DW_AT_specification, FIELD_ORIGIN},
        {DW_AT_external, FIELD_EXTERNAL},
        {DW_AT_low_pc, FIELD_LOW_PC},
        {DW_AT_high_pc, FIELD_HIGH_PC},
        {DW_AT_ranges, FIELD_RANGES},
        {DW_AT_call_file, FIELD_CALL_FILE},
        {DW_AT_call_line, FIELD_CALL_LINE},
        {DW_AT_decl_file, FIELD_DECLARED_FILE},
        {DW_AT_decl_line, FIELD_DECLARED_LINE},
        {DW_AT_stmt_list, FIELD_LINES},
        {DW_AT_comp_dir, FIELD_FOLDER},
        {DW_AT_language, FIELD_LANGUAGE},
        {DW_AT_dwo_name, FIELD_SPLIT_NAME},
        {DW_AT_GNU_dwo_name, FIELD_SPLIT_NAME},
        {DW_AT_GNU_dwo_id, FIELD_SPLIT_ID},
        {DW_AT_addr_base, FIELD_ADDRESSES_BASE},
        {DW_AT_GNU_addr_base, FIELD_ADDRESSES_BASE},
        {DW_AT_str_offsets_base, FIELD_STRINGS_BASE},
        {DW_AT_rnglists_base, FIELD_RANGE_LISTS_BASE},
        {DW_AT_GNU_ranges_base, FIELD_OLD_RANGES_BASE},
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (fields[i].attribute == attribute)
            return fields[i].field;
    return FIELD_OTHER;
}

static bool has_wanted_fields(uint64_t tag)
{
    switch (tag) {
    case DW_TAG_compile_unit:
    case DW_TAG_partial_unit:
    case DW_TAG_skeleton_unit:
    case DW_TAG_subprogram:
    case DW_TAG_inlined_subroutine:
    case DW_TAG_namespace:
    case DW_TAG_module:
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type:
        return true;
    default:
        return false;
    }
}

/* Returns the code of the abbreviation that it read, or 0 at the end of the table. */
static uint64_t read_abbreviation(const struct dwarf_unit *unit, struct abbreviation_table *table)
{
    struct cursor cursor =
        section_view(unit->file->sections[DEBUG_ABBREV], table->next_offset, LONGEST_ABBREVIATION);
    uint64_t code = cursor_uleb(&cursor);
    struct abbreviation abbreviation = {.tag = (uint32_t)cursor_uleb(&cursor),
                                        .first_attribute = (uint32_t)table->attributes.count};
    abbreviation.has_children = cursor_u8(&cursor);
    bool is_wanted = has_wanted_fields(abbreviation.tag);
    abbreviation.skipped_size = is_wanted ? -1 : 0;
    while (code != 0) {
        uint64_t name = cursor_uleb(&cursor);
        struct attribute attribute = {.form = (uint16_t)cursor_uleb(&cursor),
                                      .field = is_wanted ? field_of(name) : FIELD_OTHER};
        if (name == 0 && attribute.form == 0)
            break;
        if (attribute.form == DW_FORM_implicit_const)
            attribute.constant = cursor_sleb(&cursor);
        int size = dwarf_form_size(unit->encoding, attribute.form);
        if (abbreviation.skipped_size >= 0)
            abbreviation.skipped_size = size < 0 ? -1 : abbreviation.skipped_size + size;
        if (size == 0 && attribute.field == FIELD_OTHER)
            continue;
        vector_push(&table->attributes, attribute);
        abbreviation.attribute_count++;
    }
    if (code == 0 || cursor.failed) {
        table->is_complete = true;
        return 0;
    }
    table->next_offset += cursor.at;
    if (code != table->abbreviations.count + 1 || table->index_by_code.count > 0)
        map_insert(&table->index_by_code, code, NULL)->number = (int64_t)table->abbreviations.count;
    vector_push(&table->abbreviations, abbreviation);
    return code;
}

static const struct abbreviation *find_abbreviation(const struct dwarf_unit *unit, uint64_t code)
{
    struct abbreviation_table *table = unit->abbreviations;
    if (code <= table->abbreviations.count - table->index_by_code.count)
        return &table->abbreviations.items[code - 1];
    union map_value *index = map_find(&table->index_by_code, code);
    if (index)
        return &table->abbreviations.items[index->number];
    while (!table->is_complete)
        if (read_abbreviation(unit, table) == code)
            return &vector_last(&table->abbreviations);
    return NULL;
}

bool dwarf_read_entry(const struct dwarf_unit *unit, struct cursor *cursor,
                      struct dwarf_entry *entry)
{
    entry->tag = 0;
    entry->has_children = false;
    entry->present = 0;
    uint64_t code = cursor_uleb(cursor);
    if (code == 0)
        return !cursor->failed;
    const struct abbreviation *abbreviation = find_abbreviation(unit, code);
    if (!abbreviation)
        return false;
    entry->tag = abbreviation->tag;
    entry->has_children = abbreviation->has_children;
    if (abbreviation->skipped_size >= 0)
        return cursor_skip(cursor, (uint64_t)abbreviation->skipped_size);
    for (size_t i = 0; i < abbreviation->attribute_count; i++) {
        const struct attribute *attribute =
            &unit->abbreviations->attributes.items[abbreviation->first_attribute + i];
        struct dwarf_value value = dwarf_read_value(unit->encoding, cursor, attribute->form);
        if (attribute->form == DW_FORM_implicit_const)
            value.number = (uint64_t)attribute->constant;
        entry->values[attribute->field] = value;
        entry->present |= 1U << attribute->field;
    }
    return !cursor->failed;
}

bool dwarf_entry_at(struct dwarf_reference reference, struct dwarf_entry *entry)
{
    struct dwarf_unit *unit = reference.unit;
    if (!unit)
        return false;
    uint64_t left = reference.offset < unit->end ? unit->end - reference.offset : 0;
    for (uint64_t size = USUAL_ENTRY;; size *= 16) {
        struct cursor cursor =
            section_view(unit->file->sections[DEBUG_INFO], reference.offset, LEAST(size, left));
        if (dwarf_read_entry(unit, &cursor, entry))
            return true;
        if (size >= left) {
            unit->file->is_corrupt = true;
            return false;
        }
    }
}
