#include "agent/next.h"

#include "wire/text.h"

#include <stdatomic.h>
#include <sys/auxv.h>

enum { OLD_VERSION = 0x8000 };

#define NEXT_NAME(name) #name,
static const char *const names[] = {NEXT_FUNCTIONS(NEXT_NAME)};
static void *_Atomic addresses[NEXT_COUNT];

struct symbol_tables {
    const Elf64_Sym *symbols;
    const char *strings;
    const uint16_t *versions;
    const uint32_t *gnu_hash, *old_hash;
    bool wants_old_version;
    uint8_t wanted_type;
};

static const Elf64_Dyn *find_entry(const Elf64_Dyn *entry, int64_t tag)
{
    for (; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == tag)
            return entry;
    }
    return NULL;
}

/* The loader relocates a dynamic section only where it is writable. */
static const void *find_table(const struct link_map *object, int64_t tag)
{
    const Elf64_Dyn *entry = find_entry(object->l_ld, tag);
    if (!entry)
        return NULL;
    uint64_t address = entry->d_un.d_ptr;
    return (const void *)(address < object->l_addr ? address + object->l_addr : address);
}

static bool defines(const struct symbol_tables *tables, uint32_t index, const char *name)
{
    const Elf64_Sym *symbol = &tables->symbols[index];
    const char *rest = wire_after_prefix(tables->strings + symbol->st_name, name);
    bool is_old = tables->versions && tables->versions[index] & OLD_VERSION;
    return rest && !*rest && symbol->st_shndx != SHN_UNDEF &&
           ELF64_ST_TYPE(symbol->st_info) == tables->wanted_type &&
           is_old == tables->wants_old_version;
}

/* The symbol's index, or 0. */
static uint32_t search_gnu_hash(const struct symbol_tables *tables, const char *name)
{
    uint32_t hash = 5381;
    for (const char *at = name; *at; at++)
        hash = hash * 33 + (uint8_t)*at;
    uint32_t bucket_count = tables->gnu_hash[0], first_hashed = tables->gnu_hash[1];
    const uint32_t *buckets = tables->gnu_hash + 4 + 2 * (size_t)tables->gnu_hash[2];
    const uint32_t *chain = buckets + bucket_count;
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
        uint32_t link = chain[index - first_hashed];
        if ((link | 1) == (hash | 1) && defines(tables, index, name))
            return index;
        if (link & 1)
            break;
    }
    return 0;
}

static uint32_t search_all(const struct symbol_tables *tables, const char *name)
{
    uint32_t count = tables->old_hash ? tables->old_hash[1] : 0;
    for (uint32_t index = 1; index < count; index++) {
        if (defines(tables, index, name))
            return index;
    }
    return 0;
}

static const Elf64_Sym *find_symbol(const struct link_map *object, const char *name, uint8_t type,
                                    bool old_version)
{
    struct symbol_tables tables = {
        .symbols = find_table(object, DT_SYMTAB),
        .strings = find_table(object, DT_STRTAB),
        .versions = find_table(object, DT_VERSYM),
        .gnu_hash = find_table(object, DT_GNU_HASH),
        .old_hash = find_table(object, DT_HASH),
        .wants_old_version = old_version,
        .wanted_type = type,
    };
    if (!tables.symbols || !tables.strings)
        return NULL;
    uint32_t index = tables.gnu_hash ? search_gnu_hash(&tables, name) : search_all(&tables, name);
    return index ? &tables.symbols[index] : NULL;
}

const Elf64_Sym *next_symbol(const struct link_map *object, const char *name)
{
    return find_symbol(object, name, STT_FUNC, false);
}

const Elf64_Sym *next_variable(const struct link_map *object, const char *name)
{
    return find_symbol(object, name, STT_OBJECT, false);
}

static void *find_in(const struct link_map *object, const char *name, bool old_version)
{
    const Elf64_Sym *symbol = find_symbol(object, name, STT_FUNC, old_version);
    return symbol ? (void *)(object->l_addr + symbol->st_value) : NULL;
}

static const struct r_debug *debug_entry_of_executable(void)
{
    const Elf64_Phdr *segments = (const Elf64_Phdr *)getauxval(AT_PHDR);
    uint64_t bias = 0;
    const Elf64_Dyn *entry = NULL;
    for (size_t i = 0; i < getauxval(AT_PHNUM); i++) {
        if (segments[i].p_type == PT_PHDR)
            bias = (uint64_t)segments - segments[i].p_vaddr;
        if (segments[i].p_type == PT_DYNAMIC)
            entry = find_entry((const Elf64_Dyn *)(bias + segments[i].p_vaddr), DT_DEBUG);
    }
    return entry ? (const struct r_debug *)entry->d_un.d_ptr : NULL;
}

const struct link_map *next_first_object(void)
{
    const struct r_debug *debug = &_r_debug;
    if (!debug)
        debug = debug_entry_of_executable();
    return debug ? debug->r_map : NULL;
}

const struct link_map *next_own_object(void)
{
    const struct link_map *object = next_first_object();
    while (object && object->l_ld != _DYNAMIC)
        object = object->l_next;
    return object;
}

static void *find_after_agent(const char *name, bool old_version)
{
    const struct link_map *object = next_own_object();
    void *address = NULL;
    while (!address && object && (object = object->l_next))
        address = find_in(object, name, old_version);
    return address;
}

static void *find_once(const char *name, bool old_version, void *_Atomic *known)
{
    void *address = atomic_load_explicit(known, memory_order_relaxed);
    if (!address) {
        address = find_after_agent(name, old_version);
        atomic_store_explicit(known, address, memory_order_relaxed);
    }
    return address;
}

void *next_named(const char *name, void *_Atomic *known)
{
    return find_once(name, false, known);
}

void *next_address(enum next_function function)
{
    return next_named(names[function], &addresses[function]);
}

void next_replace(enum next_function function, void *replacement)
{
    addresses[function] = replacement;
}

void *next_old_version(const char *name, void *_Atomic *known)
{
    return find_once(name, true, known);
}

void *next_in_object(const struct link_map *object, const char *name)
{
    return find_in(object, name, false);
}

void next_find_all(void)
{
    for (int function = 0; function < NEXT_COUNT; function++)
        next_address(function);
}
