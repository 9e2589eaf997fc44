/* The files that some paths stand for. Internal to import. */
#pragma once

#include "import/import.h"
#include "import/source.h"

/* All zeroes is an empty one. */
struct input_list {
    path_list files, profiles;
    path_list unknown, databases, products, nsys_reports; /* in folders, and passed over */
    bool has_folder;
    struct arena arena;
};

/* A folder gives its files of a known format, and those of its folders, in order of name. Of its
 * profiles it gives the recordings, and the others only if it holds nothing else. Every regular
 * file is checked here, before anything is written. `output` may be NULL. */
MUST_CHECK struct error *input_list_make(char *const *paths, size_t count, const char *output,
                                         struct input_list *list);
void input_list_free(struct input_list *list);

/* Adds a source for each file, and notes on those that were passed over. */
MUST_CHECK struct error *input_list_import(const struct input_list *list, enum import_use use,
                                           sqlite3 *db);
