#include "symbols/elf_symbols.h"

#include <elf.h>

enum { READ_AHEAD = 64 * 1024 };

struct dynamic_tables {
    uint64_t symbols, names, names_size, hash, gnu_hash;
};

static size_t entry_size(const struct binary *binary)
{
    return binary->is_64_bit ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
}

static struct dynamic_tables read_dynamic_segment(const struct binary *binary)
{
    struct dynamic_tables tables = {0};
    AUTO(binary_bytes_free) struct binary_bytes bytes = {0};
    binary_copy(binary, binary->dynamic.address, binary->dynamic.file_size, &bytes);
    struct cursor cursor = cursor_over(bytes.bytes, bytes.size);
    size_t word = binary->is_64_bit ? 8 : 4;
    for (uint64_t tag; (tag = cursor_uint(&cursor, word)) != DT_NULL;) {
        uint64_t value = cursor_uint(&cursor, word);
        if (tag == DT_SYMTAB)
            tables.symbols = value;
        else if (tag == DT_STRTAB)
            tables.names = value;
        else if (tag == DT_STRSZ)
            tables.names_size = value;
        else if (tag == DT_HASH)
            tables.hash = value;
        else if (tag == DT_GNU_HASH)
            tables.gnu_hash = value;
    }
    return tables;
}

/* In an image taken from memory, the loader has added the load address to these pointers. That is a
 * whole number of pages, and the right one leads to the null symbol and to the empty name. */
static bool find_load_bias(const struct binary *binary, const struct dynamic_tables *tables,
                           uint64_t *bias)
{
    enum { PAGE = 4096 };
    *bias = 0;
    if (binary_segment_at(binary, tables->symbols))
        return true;
    VECTOR_EACH (segment, &binary->segments) {
        uint64_t size = LEAST(segment->file_size, binary->file_size);
        for (uint64_t at = (tables->symbols - segment->address) % PAGE; at < size; at += PAGE) {
            static const uint8_t null_symbol[sizeof(Elf64_Sym)];
            uint8_t first[sizeof(Elf64_Sym)];
            uint8_t names[2];
            *bias = tables->symbols - (segment->address + at);
            if (binary_read(binary, tables->symbols - *bias, first, sizeof first) == sizeof first &&
                memcmp(first, null_symbol, entry_size(binary)) == 0 &&
                binary_read(binary, tables->names - *bias, names, 2) == 2 && !names[0] && names[1])
                return true;
        }
    }
    return false;
}

static uint32_t word_at(struct section *section, uint64_t index)
{
    struct cursor cursor = section_view(section, 4 * index, 4);
    return cursor_u32(&cursor);
}

/* The last symbol ends the chain of the bucket that starts furthest on. */
static uint64_t count_by_gnu_hash(const struct binary *binary, struct section *hash)
{
    uint64_t words = section_size(hash) / 4;
    uint64_t first_hashed = word_at(hash, 1);
    uint64_t buckets = 4 + (uint64_t)word_at(hash, 2) * (binary->is_64_bit ? 2 : 1);
    uint64_t chains = buckets + word_at(hash, 0);
    uint64_t last = 0;
    for (uint64_t at = buckets; at < chains && at < words; at++)
        if (word_at(hash, at) > last)
            last = word_at(hash, at);
    if (last < first_hashed)
        return first_hashed;
    while (chains + last - first_hashed < words &&
           !(word_at(hash, chains + last - first_hashed) & 1))
        last++;
    return last + 1;
}

static struct elf_symbols open_by_dynamic_segment(const struct binary *binary)
{
    struct elf_symbols symbols = {.binary = binary};
    struct dynamic_tables tables = read_dynamic_segment(binary);
    uint64_t bias = 0;
    if (!tables.symbols || !(tables.hash || tables.gnu_hash) ||
        !find_load_bias(binary, &tables, &bias))
        return symbols;
    uint64_t address = tables.gnu_hash ? tables.gnu_hash : tables.hash;
    struct section *hash = section_open_range(binary, address - bias, UINT64_MAX);
    uint64_t count = tables.gnu_hash ? count_by_gnu_hash(binary, hash) : word_at(hash, 1);
    section_close(hash);
    symbols.entries = section_open_range(binary, tables.symbols - bias, count * entry_size(binary));
    symbols.names = section_open_range(binary, tables.names - bias, tables.names_size);
    return symbols;
}

struct elf_symbols elf_symbols_open(const struct binary *binary, uint32_t type)
{
    if (type == SHT_DYNSYM && binary->sections.count == 0)
        return open_by_dynamic_segment(binary);
    struct elf_symbols symbols = {.binary = binary};
    VECTOR_EACH (header, &binary->sections) {
        if (header->type == type && header->link < binary->sections.count) {
            symbols.entries = section_open_header(binary, header);
            symbols.names = section_open_header(binary, &binary->sections.items[header->link]);
            break;
        }
    }
    return symbols;
}

void elf_symbols_close(struct elf_symbols *symbols)
{
    section_close(TAKE(symbols->entries));
    section_close(TAKE(symbols->names));
}

bool elf_symbols_read(const struct elf_symbols *symbols, uint64_t index, struct elf_symbol *symbol)
{
    size_t size = entry_size(symbols->binary);
    uint64_t offset = index * size;
    struct cursor cursor =
        section_view(symbols->entries, offset, offset % READ_AHEAD < size ? READ_AHEAD : size);
    symbol->name = cursor_u32(&cursor);
    if (!symbols->binary->is_64_bit) {
        symbol->address = cursor_u32(&cursor);
        symbol->size = cursor_u32(&cursor);
    }
    uint8_t kind = cursor_u8(&cursor);
    symbol->type = ELF64_ST_TYPE(kind);
    symbol->binding = ELF64_ST_BIND(kind);
    cursor_u8(&cursor); /* the visibility */
    symbol->section = cursor_u16(&cursor);
    if (symbols->binary->is_64_bit) {
        symbol->address = cursor_u64(&cursor);
        symbol->size = cursor_u64(&cursor);
    }
    return !cursor.failed;
}
