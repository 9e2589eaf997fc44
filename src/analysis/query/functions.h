/* The functions that tare adds to SQL. They belong to a connection, not to the file. */
#pragma once

#include "store/sql.h"

MUST_CHECK struct error *sql_functions_register(sqlite3 *db);
