/* A profile may be anyone's file. These check what is read from it. */
#pragma once

#include "store/sql.h"

/* Ids are kept in 32 bits. */
#define ID_NONE UINT32_MAX
#define ID_LIMIT (UINT32_C(1) << 31)

/* "FILE is damaged: ..." */
struct error *error_damaged(sqlite3 *db, const char *format, ...) ERROR_FORMAT(2);

/* That the tables which analyses read are there, and are no views, which might never end. */
MUST_CHECK struct error *check_tables(sqlite3 *db);

/* That the row's first column is `expected`: ids are dense, so they serve as indexes. */
MUST_CHECK struct error *check_next_id(sqlite3_stmt *row, const char *table, size_t expected);

/* Reads the id of a row of `target`, which has `count` rows. NULL gives ID_NONE. */
MUST_CHECK struct error *column_optional_id(sqlite3_stmt *row, int column, const char *target,
                                            size_t count, uint32_t *id);
MUST_CHECK struct error *column_id(sqlite3_stmt *row, int column, const char *target, size_t count,
                                   uint32_t *id);
