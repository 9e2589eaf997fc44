/* For queries of millions of rows. SQLite hands a function its arguments in half the time that it
 * takes to return them as a row, so such a query ends in `WHERE visit_row(?1, COLUMN...)`. */
#pragma once

#include "store/sql.h"

/* `row` has the columns. An error ends the query. */
typedef struct error *row_visitor(void *context, sqlite3_value **row);

MUST_CHECK struct error *sql_visit(sqlite3 *db, const char *query, row_visitor *visit,
                                   void *context);
