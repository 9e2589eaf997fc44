/* The profile's format version, and the steps from each version to the next. */
#pragma once

#include "store/sql.h"

/* Step N takes a file from version N to N + 1, and an empty file is at version 0. A released step
 * never changes; a change to the schema is a new step. */
struct format_step {
    const char *scripts[24];
};

struct format {
    const struct format_step *steps;
    int version; /* the number of steps */
};

extern const struct format current_format;

/* The file's version. Fails if it is no profile, or is newer than `format`. */
MUST_CHECK struct error *format_check(sqlite3 *db, const char *path, const struct format *format,
                                      int *version);

/* Takes a writable database from `version` to that of `format`, in one transaction. */
MUST_CHECK struct error *format_upgrade(sqlite3 *db, const struct format *format, int version);
