/* One ELF symbol table with its names, read as it is asked for. */
#pragma once

#include "symbols/section.h"

struct elf_symbols {
    const struct binary *binary;
    struct section *entries, *names;
};

struct elf_symbol {
    uint64_t address, size;
    uint32_t name; /* an offset into the names */
    uint16_t section;
    uint8_t type, binding;
};

/* `type` is SHT_SYMTAB or SHT_DYNSYM; the latter is found without section headers too. If there is
 * no such table, the result is an empty one. */
struct elf_symbols elf_symbols_open(const struct binary *binary, uint32_t type);
void elf_symbols_close(struct elf_symbols *symbols);

/* False past the end. */
bool elf_symbols_read(const struct elf_symbols *symbols, uint64_t index, struct elf_symbol *symbol);
