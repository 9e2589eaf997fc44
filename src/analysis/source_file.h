/* The text of a source file that a profile names. */
#pragma once

#include "analysis/filter.h"

struct source_file {
    char *path; /* where it was looked for */
    char *bytes;
    VECTOR(const char *) lines; /* from line 1, without their endings */
    int64_t modified_ns;
};

/* The first of `maps` ("OLD=NEW") whose OLD starts the path moves it. A path that is still relative
 * is tried here and then in `folder`, which may be NULL. Unless `roots` is NULL, the file must
 * really be below one of them. Free it even after a failure. */
MUST_CHECK struct error *source_file_read(const char *path, const string_list *maps,
                                          const string_list *roots, const char *folder,
                                          struct source_file *file);
void source_file_free(struct source_file *file);

/* Whether source_file_read() would find it without maps. */
bool source_file_is_at_hand(const char *path, const char *folder);
