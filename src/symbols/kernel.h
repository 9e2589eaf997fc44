/* Names for addresses in the running kernel, its modules and BPF programs. */
#pragma once

#include "base/error.h"
#include "symbols/symbol_info.h"

struct kernel_symbols;

/* `path` is NULL for /proc/kallsyms. The file is read only as far as lookups need. Fails if it
 * cannot be opened or hides its addresses from this user, and says how to change that. */
MUST_CHECK struct error *kernel_symbols_open(const char *path, struct kernel_symbols **symbols);
void kernel_symbols_close(struct kernel_symbols *symbols);

/* The address of a symbol of the core kernel's code, such as _text; 0 if there is none. */
uint64_t kernel_symbols_address(struct kernel_symbols *symbols, const char *name);

/* `*module` becomes the module's name, or NULL for the core kernel. `module` may be NULL. */
bool kernel_symbols_lookup(struct kernel_symbols *symbols, uint64_t address,
                           struct symbol_info *info, const char **module);
