/* Empty profiles. */
#pragma once

#include "store/sql.h"

/* Makes one of an empty database. */
MUST_CHECK struct error *blank_add_tables(sqlite3 *db);
/* One that SQLite deletes on closing. */
MUST_CHECK struct error *blank_profile_open(sqlite3 **db);
