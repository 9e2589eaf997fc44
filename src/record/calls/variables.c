#include "record/calls/variables.h"

#include "base/file.h"
#include "symbols/demangle.h"
#include "symbols/elf_symbols.h"

#include <elf.h>
#include <inttypes.h>

struct variable {
    uint64_t address, size;
    const char *name;
};

typedef VECTOR(struct variable) variable_list;

static bool is_writable(const struct binary *binary, uint64_t address)
{
    VECTOR_EACH (segment, &binary->segments) {
        if (segment->flags & PF_W && address - segment->address < segment->memory_size)
            return true;
    }
    return false;
}

static void read_table(struct variables *variables, const struct binary *binary, uint32_t type,
                       variable_list *list)
{
    AUTO(elf_symbols_close) struct elf_symbols symbols = elf_symbols_open(binary, type);
    struct elf_symbol symbol;
    for (uint64_t i = 0; elf_symbols_read(&symbols, i, &symbol); i++) {
        if (symbol.type != STT_OBJECT || symbol.size == 0 || !is_writable(binary, symbol.address))
            continue;
        const char *name = section_string(symbols.names, symbol.name);
        if (name && *name)
            vector_push(list, {symbol.address, symbol.size, arena_strdup(&variables->names, name)});
    }
}

static int lower_first(const void *left, const void *right)
{
    const struct variable *a = left, *b = right;
    return a->address != b->address ? COMPARE(a->address, b->address) : strcmp(a->name, b->name);
}

static const variable_list *variables_of(struct variables *variables, const struct module *module)
{
    union map_value *known = map_insert(&variables->by_module, module->key, NULL);
    if (known->pointer)
        return known->pointer;
    variable_list *list = known->pointer = NEW(variable_list);
    read_table(variables, &module->binary, SHT_SYMTAB, list);
    if (list->count == 0)
        read_table(variables, &module->binary, SHT_DYNSYM, list);
    vector_sort(list, lower_first);
    return list;
}

static const struct variable *find(const variable_list *list, uint64_t address)
{
    size_t next = BISECT(i, 0, list->count, list->items[i].address <= address);
    const struct variable *before = next ? &list->items[next - 1] : NULL;
    return before && address - before->address < before->size ? before : NULL;
}

static char *name_in(struct variables *variables, const struct module *module, uint64_t address)
{
    const struct variable *variable = find(variables_of(variables, module), address);
    if (!variable)
        return mem_printf("%s+0x%" PRIx64, path_basename(module->file->path), address);
    AUTO(arena_free) struct arena scratch = {0};
    const char *name = demangle_name(&scratch, variable->name);
    uint64_t offset = address - variable->address;
    return offset ? mem_printf("%s+0x%" PRIx64, name, offset) : mem_strdup(name);
}

/* A space holds only code, but a binary's data lies at the same distance from it as in the file. */
char *variables_name(struct variables *variables, const struct space *space, uint64_t address)
{
    for (size_t i = 0; space && i < space->regions.count; i++) {
        const struct region *region = &space->regions.items[i];
        const struct module *module = region->module;
        if (module && !module->problem && is_writable(&module->binary, address + region->to_module))
            return name_in(variables, module, address + region->to_module);
    }
    return mem_printf("0x%" PRIx64, address);
}

void variables_free(struct variables *variables)
{
    MAP_EACH (entry, &variables->by_module) {
        variable_list *list = entry->value.pointer;
        vector_free(list);
        free(list);
    }
    map_free(&variables->by_module);
    arena_free(&variables->names);
}
