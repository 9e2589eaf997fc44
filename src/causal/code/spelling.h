/* What the spelling of a name or a path tells. */
#pragma once

#include "base/text.h"

#include <stdbool.h>
#include <string.h>

/* From a slash on, or whole. */
bool path_ends_with(const char *path, const char *ending);

/* Without template arguments, and with Rust's "<Type as Trait>" as "Type". The caller frees it. */
char *name_simplified(const char *name) __attribute__((returns_nonnull));

/* In both, `linkage_name` may be NULL. */
bool name_is_rust(const char *linkage_name);
/* Whether it lies in a namespace of the standard library of C++ or Rust. */
bool name_is_standard(const char *name, const char *linkage_name);
