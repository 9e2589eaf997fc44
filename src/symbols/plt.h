/* Names for the stubs through which x86-64 and AArch64 code calls into other libraries. */
#pragma once

#include "symbols/symbol_table.h"

struct plt;

/* Both arguments must outlive it. */
struct plt *plt_open(const struct binary *binary, struct symbol_table *symbols)
    __attribute__((returns_nonnull));
void plt_close(struct plt *plt);

/* "NAME@plt", or the section's name for code that the stubs share. False outside those sections. */
bool plt_find(struct plt *plt, uint64_t address, struct function_symbol *found);
