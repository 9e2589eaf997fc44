/* The environment that a command runs in. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* tare's own, with each "NAME=VALUE" in place of any earlier one of that name. */
const char *const *environment_with(struct arena *arena, const char *const *variables);

/* The last that the list sets, or else tare's own, or NULL. */
const char *environment_variable(const char *const *environment, const char *name);

/* What `name` means in `folder`, which may be NULL. */
const char *environment_path_from(struct arena *arena, const char *folder, const char *name);

/* The program that a shell in `folder` would run, as it is named from there; NULL if there is none.
 */
const char *environment_locate(struct arena *arena, const char *const *environment,
                               const char *folder, const char *name);
/* The same with an error. A name with a slash is taken on trust, as running it tells more. */
MUST_CHECK struct error *environment_find_program(struct arena *arena,
                                                  const char *const *environment,
                                                  const char *folder, const char *name,
                                                  const char **path);
