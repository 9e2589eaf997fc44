/* Writing a file so that its path holds either what it held before or all of the new content. */
#pragma once

#include "base/error.h"
#include "base/file_draft.h"

#include <stdio.h>

struct replacement {
    FILE *stream;
    char *path;
    struct file_draft draft;
    bool is_direct; /* a device, a pipe or a standard stream, which is written in place */
    int failure;    /* the errno of the first write that was lost */
};

/* It must stay where it is. Call replacement_close even after a failure. */
MUST_CHECK struct error *replacement_open(const char *path, struct replacement *replacement);
/* Fails if anything written to the stream was lost. */
MUST_CHECK struct error *replacement_commit(struct replacement *replacement);
/* Discards what was not committed. */
void replacement_close(struct replacement *replacement);
