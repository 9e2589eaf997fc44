/* SQLite connections, with or without the file system's help. Internal to the store. */
#pragma once

#include "store/sql.h"

enum connection_mode {
    CONNECTION_SHARED, /* file locks, and a shared map of the log's index */
    CONNECTION_ALONE,  /* neither: for network file systems and folders that cannot be written */
};

MUST_CHECK struct error *connection_open(const char *path, int flags, enum connection_mode mode,
                                         sqlite3 **db);

/* Makes `to` hold what `from` does. */
MUST_CHECK struct error *connection_copy(sqlite3 *from, sqlite3 *to);

/* Whether the file behind `fd` is where locks and shared maps can be relied on. */
enum connection_mode connection_mode_for(int fd);
