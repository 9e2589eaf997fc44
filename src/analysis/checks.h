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

/* The parts of those, for the values of sql_visit(). */
static inline bool is_next_id(int64_t id, size_t expected)
{
    return id == (int64_t)expected && expected < ID_LIMIT;
}

static inline bool value_optional_id(sqlite3_value *value, size_t count, uint32_t *id)
{
    int type = sqlite3_value_type(value);
    uint64_t number = type == SQLITE_INTEGER ? (uint64_t)sqlite3_value_int64(value) : UINT64_MAX;
    *id = number < count ? (uint32_t)number : ID_NONE;
    return number < count || type == SQLITE_NULL;
}

struct error *error_not_next_id(sqlite3 *db, const char *table, int64_t id, size_t expected);
struct error *error_bad_reference(sqlite3 *db, const char *column, sqlite3_value *value,
                                  const char *target);
