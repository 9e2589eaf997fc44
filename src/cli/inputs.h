/* The profiles that a command's operands name. */
#pragma once

#include "analysis/snapshot.h"
#include "cli/arguments.h"
#include "import/import.h"

#define USUAL_PROFILE "profile.tare"

struct profile_paths {
    char *const *items;
    size_t count; /* at least 1 */
};

/* All the operands from `index` on, or else USUAL_PROFILE. */
struct profile_paths read_profile_paths(const struct arguments *arguments, size_t index);
/* Whatever can be imported serves too. Close the snapshot even after a failure. */
MUST_CHECK struct error *open_any_profile(struct profile_paths paths, enum import_use use,
                                          struct snapshot *snapshot);
/* Whether the snapshot is of one profile that can be changed, and not of a passing import. */
bool is_profile_file(struct profile_paths paths, const struct snapshot *snapshot);
