/* The kernel formats each line of /proc/kallsyms as it is read, which is most of the cost. Its own
 * symbols come first and in order of address, so reading stops once it has passed the one asked
 * for. Modules and BPF programs follow in no order. */
#include "symbols/kernel.h"

#include "base/file.h"
#include "base/vector.h"
#include "symbols/demangle.h"
#include "symbols/text_fields.h"

#include <errno.h>

enum {
    LONGEST_LINE = 1024,
    /* Symbols have no sizes. Past this, an address is rather in code that is not listed. */
    LARGEST_FUNCTION = 128 * 1024,
    READ_BUFFER = 16 * 1024,
};

struct kernel_symbol {
    uint64_t address;
    const char *name; /* NULL if it only marks the end of the function before */
    const char *module;
};

struct kernel_symbols {
    FILE *file; /* NULL once all is read */
    VECTOR(struct kernel_symbol) symbols;
    bool is_sorted;
    uint64_t first_function;
    bool has_function;
    const char *last_module;
    struct arena arena;
    struct source_function function;
    struct arena function_name;
    char buffer[READ_BUFFER];
};

static bool marks_end_of_text(const char *name)
{
    return name[0] == '_' && (strcmp(name, "_etext") == 0 || strcmp(name, "_einittext") == 0);
}

/* ADDRESS TYPE NAME [MODULE] */
static void add_line(struct kernel_symbols *symbols, const char *line)
{
    struct kernel_symbol symbol = {0};
    if (!take_hex_field(&line, &symbol.address) || !line[0] || line[1] != ' ')
        return;
    const char *name = line + 2;
    size_t length = strcspn(name, " \t\r\n");
    if (strchr("tTwW", line[0]) && length > 0) {
        if (!symbols->has_function)
            symbols->first_function = symbol.address;
        symbols->has_function = true;
        symbol.name = arena_copy(&symbols->arena, name, length);
        symbol.name = marks_end_of_text(symbol.name) ? NULL : symbol.name;
    }
    const char *module = strchr(name + length, '[');
    if (module) {
        module++;
        length = strcspn(module, "]");
        const char *last = symbols->last_module;
        if (!last || strncmp(last, module, length) != 0 || last[length])
            symbols->last_module = arena_copy(&symbols->arena, module, length);
        symbol.module = symbols->last_module;
    }
    if (symbols->symbols.count > 0) {
        const struct kernel_symbol *last = &vector_last(&symbols->symbols);
        if (!symbol.module && !symbol.name && !last->name)
            return;
        symbols->is_sorted &= last->address <= symbol.address;
    }
    vector_push(&symbols->symbols, symbol);
}

static int compare_addresses(const void *left, const void *right)
{
    const struct kernel_symbol *a = left;
    const struct kernel_symbol *b = right;
    return COMPARE(a->address, b->address);
}

static void read_line(struct kernel_symbols *symbols)
{
    char line[LONGEST_LINE];
    if (fgets_unlocked(line, sizeof line, symbols->file)) {
        add_line(symbols, line);
        return;
    }
    fclose(TAKE(symbols->file));
    if (!symbols->is_sorted)
        vector_sort(&symbols->symbols, compare_addresses);
}

struct error *kernel_symbols_open(const char *path, struct kernel_symbols **result)
{
    *result = NULL;
    path = path ? path : "/proc/kallsyms";
    AUTO_CLOSE int fd = file_open_regular(path);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
    if (!file)
        return error_errno(errno, "cannot read %s", path);
    take_descriptor(&fd);
    struct kernel_symbols *symbols = NEW(struct kernel_symbols);
    symbols->file = file;
    symbols->is_sorted = true;
    setvbuf(file, symbols->buffer, _IOFBF, sizeof symbols->buffer);
    while (symbols->file && !symbols->has_function)
        read_line(symbols);
    if (symbols->first_function == 0) {
        kernel_symbols_close(symbols);
        return error_new(
            "%s hides its addresses from this user, so kernel functions have no names; "
            "run as root, or set kernel.kptr_restrict to 0 and kernel.perf_event_paranoid to 1",
            path);
    }
    *result = symbols;
    return NULL;
}

void kernel_symbols_close(struct kernel_symbols *symbols)
{
    if (!symbols)
        return;
    cleanup_stream(&symbols->file);
    vector_free(&symbols->symbols);
    arena_free(&symbols->arena);
    arena_free(&symbols->function_name);
    free(symbols);
}

uint64_t kernel_symbols_address(struct kernel_symbols *symbols, const char *name)
{
    for (size_t i = 0;; i++) {
        while (i == symbols->symbols.count && symbols->file)
            read_line(symbols);
        if (i == symbols->symbols.count)
            return 0;
        const struct kernel_symbol *symbol = &symbols->symbols.items[i];
        if (symbol->name && !symbol->module && strcmp(symbol->name, name) == 0)
            return symbol->address;
    }
}

static bool has_read_past(const struct kernel_symbols *symbols, uint64_t address)
{
    const struct kernel_symbol *last = &vector_last(&symbols->symbols);
    return !symbols->file || (symbols->is_sorted && !last->module &&
                              address >= symbols->first_function && address < last->address);
}

/* Of the symbols that share the address of the one at `index`, and end there. */
static const struct kernel_symbol *best_alias(const struct kernel_symbol *all, size_t index)
{
    const struct kernel_symbol *best = &all[index];
    for (size_t i = index; i-- > 0 && all[i].address == best->address;)
        if (all[i].name && (!best->name || strspn(all[i].name, "_") < strspn(best->name, "_")))
            best = &all[i];
    return best;
}

bool kernel_symbols_lookup(struct kernel_symbols *symbols, uint64_t address,
                           struct symbol_info *info, const char **module)
{
    while (!has_read_past(symbols, address))
        read_line(symbols);
    const struct kernel_symbol *all = symbols->symbols.items;
    size_t next = BISECT(i, 0, symbols->symbols.count, all[i].address <= address);
    const struct kernel_symbol *symbol = next > 0 ? best_alias(all, next - 1) : NULL;
    if (!symbol || !symbol->name || address - symbol->address >= LARGEST_FUNCTION)
        return false;
    uint64_t size = next < symbols->symbols.count ? all[next].address - symbol->address : 0;
    arena_free(&symbols->function_name);
    symbols->function.name = demangle_name(&symbols->function_name, symbol->name);
    *info =
        (struct symbol_info){.linkage_name = symbol->name,
                             .function_start = symbol->address,
                             .function_size = size <= LARGEST_FUNCTION ? size : 0,
                             .functions = &symbols->function,
                             .function_count = strcmp(symbols->function.name, symbol->name) != 0};
    if (module)
        *module = symbol->module;
    return true;
}
