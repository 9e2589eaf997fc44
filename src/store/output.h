/* A profile's file while tare writes to it. Whenever tare dies, what was committed can be read. */
#pragma once

#include "store/sql.h"

struct output;

/* Puts an empty profile at `path`. An earlier file is kept as PATH.old; one that another tare is
 * still writing is left alone, and that is an error. */
MUST_CHECK struct error *output_create(const char *path, struct output **output);

struct output_content {
    struct error *(*write)(void *context, sqlite3 *db); /* into an empty profile */
    void *context;
};

/* Like output_create(), for a profile that is of use only when it is whole. Until then nothing at
 * `path` changes, whatever fails and however tare ends. */
MUST_CHECK struct error *output_make(const char *path, struct output_content content);

/* Opens an existing profile in order to add to it, and upgrades its format. */
MUST_CHECK struct error *output_reopen(const char *path, struct output **output);

sqlite3 *output_database(const struct output *output);

/* Copies what has been committed into the main file, so that a copy of that alone holds it. */
void output_checkpoint(struct output *output);

/* Leaves one ordinary file, and frees `output` whatever happens. */
MUST_CHECK struct error *output_close(struct output *output);

/* Takes back output_create(), for when there turned out to be nothing to record. A reopened
 * profile is only closed. */
void output_discard(struct output *output);

/* Closes a new profile, or after `failure` or a failure to close deletes it. Returns the cause. */
MUST_CHECK struct error *output_close_or_discard(struct output *output, struct error *failure);
