/* A database that SQLite writes straight into a descriptor, with no journal and no locks. It is for
 * a file that nobody sees before it is whole, and which is thrown away after any failure. */
#pragma once

#include "store/sql.h"

/* The file must be empty, and stay open for as long as the connection. `name` is for messages.
 * Close it even after a failure. */
MUST_CHECK struct error *direct_open(int fd, const char *name, sqlite3 **db);

/* Returns `error`, or the plainer one that the file itself has met. */
MUST_CHECK struct error *direct_explain(sqlite3 *db, struct error *error);
