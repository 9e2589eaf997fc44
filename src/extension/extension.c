/* Gives another program's connection the functions that `tare query` has. */
#include "analysis/query/functions.h"
#include "extension/host.h"

/* The oldest whose table of routines has all that host.c passes on. */
#define OLDEST_SQLITE 3026000

/* SQLite looks for this name whatever the file is called. */
__attribute__((visibility("default"))) int
sqlite3_extension_init(sqlite3 *db, char **message, const sqlite3_api_routines *routines);

int sqlite3_extension_init(sqlite3 *db, char **message, const sqlite3_api_routines *routines)
{
    host_adopt(routines);
    struct error *error = sqlite3_libversion_number() < OLDEST_SQLITE
                              ? error_new("it needs SQLite 3.26 or newer")
                              : sql_functions_register(db);
    if (!error)
        return SQLITE_OK;
    *message = sqlite3_mprintf("tare: %s", error->message);
    error_free(error);
    return SQLITE_ERROR;
}
