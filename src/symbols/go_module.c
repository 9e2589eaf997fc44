/* A stripped program has no symbol for the structure, so it is known by its shape: a pointer to the
 * table's header, and then slices of the table's parts. The header alone would not do, since Go
 * 1.26 leaves the start of the text out of it, and an external linker merges its section. */
#include "symbols/go_module.h"

#include "base/cursor.h"
#include "symbols/section.h"

#include <elf.h>

/* The words of runtime.moduledata. */
enum {
    WORD_HEADER = 0,
    WORD_NAMES = 1,
    WORD_NAMES_LENGTH = 2,
    WORD_NAMES_CAPACITY = 3,
    WORD_FUNCTIONS = 13,
    WORD_FUNCTIONS_LENGTH = 14,
    WORD_TEXT = 22,
    WORD_FUNCTION_DATA_1_18 = 38,
    WORD_FUNCTION_DATA_1_20 = 40,
    WORD_COUNT = 41,
};

static const uint32_t magic_1_18 = 0xfffffff0;
static const uint32_t magic_1_20 = 0xfffffff1;

static uint64_t word_of(struct cursor words, size_t index, size_t size)
{
    cursor_skip(&words, index * size);
    return cursor_uint(&words, size);
}

static bool read_module(const struct binary *binary, struct cursor words, struct go_module *module)
{
    size_t size = binary->is_64_bit ? 8 : 4;
    uint64_t header = word_of(words, WORD_HEADER, size);
    uint64_t header_size = word_of(words, WORD_NAMES, size) - header;
    uint32_t magic = 0;
    if (header_size < 8 * size || header_size > 256 ||
        word_of(words, WORD_NAMES_LENGTH, size) != word_of(words, WORD_NAMES_CAPACITY, size) ||
        binary_read(binary, header, &magic, sizeof magic) != sizeof magic ||
        (magic != magic_1_18 && magic != magic_1_20))
        return false;
    uint64_t end =
        word_of(words, WORD_FUNCTIONS, size) + word_of(words, WORD_FUNCTIONS_LENGTH, size);
    size_t data = magic == magic_1_20 ? WORD_FUNCTION_DATA_1_20 : WORD_FUNCTION_DATA_1_18;
    *module = (struct go_module){.table = header,
                                 .table_size = end - header,
                                 .text = word_of(words, WORD_TEXT, size),
                                 .function_data = word_of(words, data, size),
                                 .is_since_1_20 = magic == magic_1_20};
    return true;
}

static bool scan(const struct binary *binary, const struct binary_bytes *data,
                 struct go_module *module)
{
    size_t size = binary->is_64_bit ? 8 : 4;
    struct cursor words = cursor_over(data->bytes, data->size);
    for (; cursor_left(&words) >= WORD_COUNT * size; cursor_skip(&words, size))
        if (read_module(binary, words, module))
            return true;
    return false;
}

/* lld leaves the pointers of a position-independent program for the loader to fill in. */
static void relocate(const struct binary *binary, const struct binary_bytes *data)
{
    AUTO(binary_bytes_free) struct binary_bytes relocations = {0};
    if (!binary->is_64_bit || data->size < 8 ||
        !binary_copy_section(binary, ".rela.dyn", &relocations))
        return;
    uint64_t relative = binary->machine == EM_AARCH64 ? R_AARCH64_RELATIVE : R_X86_64_RELATIVE;
    struct cursor cursor = cursor_over(relocations.bytes, relocations.size);
    while (cursor_left(&cursor) >= sizeof(Elf64_Rela)) {
        uint64_t offset = cursor_u64(&cursor) - data->address;
        uint64_t kind = cursor_u64(&cursor);
        uint64_t value = cursor_u64(&cursor);
        if (kind == relative && offset <= data->size - sizeof value)
            memcpy(data->bytes + offset, &value, sizeof value);
    }
}

static bool search_range(const struct binary *binary, uint64_t address, uint64_t size,
                         struct go_module *module)
{
    AUTO(binary_bytes_free) struct binary_bytes data = {0};
    if (!binary_copy(binary, address, size, &data))
        return false;
    if (scan(binary, &data, module))
        return true;
    relocate(binary, &data);
    return scan(binary, &data, module);
}

bool go_module_find(const struct binary *binary, struct go_module *module)
{
    const struct binary_section *home = binary_section(binary, ".go.module");
    home = home ? home : binary_section(binary, ".noptrdata");
    if (home && search_range(binary, home->address, home->size, module))
        return true;
    if (!home && !binary->has_go_note)
        return false;
    VECTOR_EACH (segment, &binary->segments)
        if ((segment->flags & PF_W) &&
            search_range(binary, segment->address, segment->file_size, module))
            return true;
    return false;
}
