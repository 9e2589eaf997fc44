/* A user's own SQL on a profile, as an analysis: statements in, pages of rows out. */
#pragma once

#include "analysis/report.h"
#include "analysis/snapshot.h"

/* Takes the snapshot's connection, which then has tare's functions and can write to no file.
 * Temporary tables and views are allowed. The profile's warnings are added to `report`. */
MUST_CHECK struct error *query_open(struct snapshot *snapshot, sqlite3 **db, struct report *report);

/* Gets each page of a result; the first comes even if there are no rows. Blobs are given as hex. */
typedef struct error *query_sink(void *context, const struct table *page, bool continues);

/* Runs the statements in turn, and stops at the first that fails. Errors name the place. */
MUST_CHECK struct error *query_run(sqlite3 *db, const char *statements, query_sink *sink,
                                   void *context);

/* For a table that holds the rows of one statement as they are. */
void query_add_columns(struct table *table, sqlite3_stmt *row);
void query_add_row(struct table *table, sqlite3_stmt *row);
