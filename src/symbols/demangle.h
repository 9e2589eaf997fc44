/* From the name that a linker sees to the one that a programmer wrote. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

/* Whether it begins like a C++ or Rust name. */
bool name_is_mangled(const char *name);

/* Qualified, and without parameters, hashes, ABI tags, symbol versions and the suffixes of compiler
 * clones. The result is in the arena. */
const char *demangle_name(struct arena *arena, const char *name) __attribute__((returns_nonnull));
