/* Reads tare's own profiles into another, with all their sources and tables. */
#pragma once

#include "base/input.h"
#include "import/source.h"

/* `db` must be empty. Strings, stacks, stages and metrics that are equal become one. */
MUST_CHECK struct error *profiles_merge(const path_list *paths, sqlite3 *db);

/* Takes the place of profile_open() for a profile that may be compressed or piped. It closes or
 * uses up the input. */
MUST_CHECK struct error *profile_open_input(struct input *input, const char *path, sqlite3 **db);

/* False for one that was imported or merged. */
bool profile_is_recording(const char *path);
