#include "unwind/entries.h"

/* The low half of an encoding is the format and the high half what it is relative to. */
enum {
    FORMAT_MASK = 0x0f,
    FORMAT_NATIVE = 0x00,
    FORMAT_ULEB = 0x01,
    FORMAT_U16 = 0x02,
    FORMAT_U32 = 0x03,
    FORMAT_U64 = 0x04,
    FORMAT_SLEB = 0x09,
    FORMAT_S16 = 0x0a,
    FORMAT_S32 = 0x0b,
    FORMAT_S64 = 0x0c,
    BASE_MASK = 0x70,
    BASE_NONE = 0x00,
    BASE_FIELD = 0x10,
    BASE_SECTION = 0x30,
};

enum { SEARCH_ENTRY_SIZE = 8 };

static uint64_t read_format(struct reader *reader, uint8_t encoding)
{
    switch (encoding & FORMAT_MASK) {
    case FORMAT_NATIVE:
    case FORMAT_U64:
    case FORMAT_S64:
        return read_unsigned(reader, 8);
    case FORMAT_ULEB:
        return read_uleb(reader);
    case FORMAT_SLEB:
        return read_sleb(reader);
    case FORMAT_U16:
        return read_unsigned(reader, 2);
    case FORMAT_U32:
        return read_unsigned(reader, 4);
    case FORMAT_S16:
        return read_signed(reader, 2);
    case FORMAT_S32:
        return read_signed(reader, 4);
    default:
        return reader_fail(reader);
    }
}

uint64_t cfi_read_pointer(struct reader *reader, const struct cfi_section *section,
                          uint8_t encoding)
{
    uint64_t field = section->address + (uint64_t)(reader->at - section->bytes);
    uint64_t value = read_format(reader, encoding);
    switch (encoding & BASE_MASK) {
    case BASE_NONE:
        return value;
    case BASE_FIELD:
        return field + value;
    case BASE_SECTION:
        return section->address + value;
    default:
        return reader_fail(reader);
    }
}

struct entry {
    struct reader body; /* after the id */
    bool is_cie;
    uint64_t cie_offset; /* of an FDE */
    uint64_t next_offset;
};

static bool read_entry(const struct cfi_table *table, uint64_t offset, struct entry *entry)
{
    if (table->frames.size == 0)
        return false;
    struct reader reader = reader_at(&table->frames, offset);
    uint64_t length = read_unsigned(&reader, 4);
    bool is_64_bit = length == UINT32_MAX;
    if (is_64_bit)
        length = read_unsigned(&reader, 8);
    if (length == 0 || length > reader_left(&reader))
        return false;
    reader.end = reader.at + length;
    entry->next_offset = (uint64_t)(reader.end - table->frames.bytes);

    uint64_t id_offset = (uint64_t)(reader.at - table->frames.bytes);
    uint64_t id = read_unsigned(&reader, is_64_bit && table->is_debug_frame ? 8 : 4);
    if (table->is_debug_frame) {
        entry->is_cie = id == (is_64_bit ? UINT64_MAX : UINT32_MAX);
        entry->cie_offset = id;
    } else {
        entry->is_cie = id == 0;
        entry->cie_offset = id_offset - id;
    }
    entry->body = reader;
    return !reader.failed;
}

/* `letters` follows the "z" of the augmentation string. */
static void read_augmentation(struct reader *reader, const uint8_t *letters,
                              struct cfi_function *function)
{
    uint64_t length = read_uleb(reader);
    struct reader data = *reader;
    reader_skip(reader, length);
    data.end = reader->at;
    for (; *letters; letters++) {
        if (*letters == 'R')
            function->pointer_encoding = (uint8_t)read_unsigned(&data, 1);
        else if (*letters == 'P')
            read_format(&data, (uint8_t)read_unsigned(&data, 1));
        else if (*letters == 'L')
            reader_skip(&data, 1);
        else if (*letters == 'S')
            function->is_signal_frame = true;
    }
    reader->failed |= data.failed;
}

static bool read_cie(const struct cfi_table *table, uint64_t offset, struct cfi_function *function,
                     bool *is_augmented)
{
    struct entry entry;
    if (!read_entry(table, offset, &entry) || !entry.is_cie)
        return false;
    struct reader *reader = &entry.body;
    uint64_t version = read_unsigned(reader, 1);
    const uint8_t *augmentation = reader->at;
    while (read_unsigned(reader, 1) != 0)
        continue;
    if (reader->failed || (version != 1 && version != 3 && version != 4))
        return false;
    if (version == 4)
        reader_skip(reader, 2); /* the sizes of addresses and segments */
    function->code_alignment = read_uleb(reader);
    function->data_alignment = read_sleb(reader);
    function->return_column = version == 1 ? read_unsigned(reader, 1) : read_uleb(reader);
    function->pointer_encoding = FORMAT_NATIVE;
    function->is_signal_frame = augmentation[0] == 'S';
    *is_augmented = augmentation[0] == 'z';
    if (*is_augmented)
        read_augmentation(reader, augmentation + 1, function);
    else if (augmentation[0] != '\0' && !function->is_signal_frame)
        return false;
    function->initial_instructions = *reader;
    return !reader->failed;
}

static bool read_fde(const struct cfi_table *table, struct entry *entry,
                     struct cfi_function *function)
{
    bool is_augmented;
    if (entry->is_cie || !read_cie(table, entry->cie_offset, function, &is_augmented))
        return false;
    struct reader *reader = &entry->body;
    function->start = cfi_read_pointer(reader, &table->frames, function->pointer_encoding);
    function->size = read_format(reader, function->pointer_encoding);
    if (is_augmented)
        reader_skip(reader, read_uleb(reader));
    function->instructions = *reader;
    return !reader->failed;
}

bool cfi_next_function(const struct cfi_table *table, uint64_t *offset,
                       struct cfi_index_entry *found)
{
    struct entry entry;
    while (read_entry(table, *offset, &entry)) {
        struct cfi_function function;
        found->offset = *offset;
        *offset = entry.next_offset;
        /* Linkers leave the entries of discarded functions at address 0. */
        if (read_fde(table, &entry, &function) && function.start != 0 && function.size != 0) {
            found->start = function.start;
            return true;
        }
    }
    return false;
}

/* The sorted table of .eh_frame_hdr. */
struct search_table {
    uint64_t frames_address, count;
    struct reader entries;
};

static bool read_header(const struct cfi_section *header, struct search_table *table)
{
    if (header->size == 0)
        return false;
    struct reader reader = reader_at(header, 0);
    uint64_t version = read_unsigned(&reader, 1);
    uint8_t frames_encoding = (uint8_t)read_unsigned(&reader, 1);
    uint8_t count_encoding = (uint8_t)read_unsigned(&reader, 1);
    uint8_t entry_encoding = (uint8_t)read_unsigned(&reader, 1);
    table->frames_address = cfi_read_pointer(&reader, header, frames_encoding);
    table->count = cfi_read_pointer(&reader, header, count_encoding);
    table->entries = reader;
    return !reader.failed && version == 1 && entry_encoding == (BASE_SECTION | FORMAT_S32) &&
           table->count <= reader_left(&reader) / SEARCH_ENTRY_SIZE;
}

bool cfi_header_frames_address(const struct cfi_section *header, uint64_t *address)
{
    struct search_table table;
    if (!read_header(header, &table))
        return false;
    *address = table.frames_address;
    return true;
}

static struct cfi_index_entry index_entry(const struct cfi_table *table,
                                          const struct search_table *search, uint64_t number)
{
    if (table->index)
        return table->index[number];
    struct reader reader = search->entries;
    reader_skip(&reader, number * SEARCH_ENTRY_SIZE);
    struct cfi_index_entry entry;
    entry.start = table->header.address + read_signed(&reader, 4);
    entry.offset = table->header.address + read_signed(&reader, 4) - table->frames.address;
    return entry;
}

enum cfi_result cfi_find_function(const struct cfi_table *table, uint64_t address,
                                  struct cfi_function *function)
{
    struct search_table search = {.count = table->index_count};
    if (!table->index && !read_header(&table->header, &search))
        return table->header.size == 0 ? CFI_NOT_COVERED : CFI_CORRUPT;

    uint64_t low = 0, high = search.count;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (index_entry(table, &search, middle).start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return CFI_NOT_COVERED;

    struct entry entry;
    uint64_t offset = index_entry(table, &search, low - 1).offset;
    if (!read_entry(table, offset, &entry) || !read_fde(table, &entry, function))
        return CFI_CORRUPT;
    return address - function->start < function->size ? CFI_FOUND : CFI_NOT_COVERED;
}
