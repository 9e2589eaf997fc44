/* The file that --output names, for the commands that read profiles and write something else. */
#pragma once

#include "base/replacement.h"
#include "cli/shared_options.h"

/* Fails if writing `output` would harm what is being read. */
MUST_CHECK struct error *destination_check(const char *output, struct profile_paths paths,
                                           const struct snapshot *snapshot);
bool destination_is_standard(const char *output);
/* Leaves the stream NULL for standard output. */
MUST_CHECK struct error *destination_open(const char *output, struct replacement *file);
FILE *destination_stream(const struct replacement *file);
/* Fails if anything written to that stream was lost. */
MUST_CHECK struct error *destination_commit(struct replacement *file);
