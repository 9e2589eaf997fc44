#include "analysis/checks.h"

#include "analysis/resources.h"

#include <inttypes.h>

struct error *error_damaged(sqlite3 *db, const char *format, ...)
{
    AUTO_FREE char *cause = FORMAT_ARGUMENTS(format);
    const char *path = sqlite3_db_filename(db, "main");
    return error_new("%s is damaged: %s", path && *path ? path : "the profile", cause);
}

struct error *check_tables(sqlite3 *db)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    bool lacks_one;
    TRY(sql_prepare(db, analysis_missing_tables_sql, &row));
    TRY(sql_step(row, &lacks_one));
    return lacks_one ? error_damaged(db, "it has no table '%s'", sql_column_text(row, 0)) : NULL;
}

struct error *error_not_next_id(sqlite3 *db, const char *table, int64_t id, size_t expected)
{
    if (expected >= ID_LIMIT)
        return error_damaged(db, "'%s' has more than the limit of %u rows", table, ID_LIMIT);
    return error_damaged(db, "'%s' has the id %" PRId64 " where %zu should be", table, id,
                         expected);
}

struct error *check_next_id(sqlite3_stmt *row, const char *table, size_t expected)
{
    int64_t id = sqlite3_column_int64(row, 0);
    return is_next_id(id, expected)
               ? NULL
               : error_not_next_id(sqlite3_db_handle(row), table, id, expected);
}

struct error *error_bad_reference(sqlite3 *db, const char *column, sqlite3_value *value,
                                  const char *target)
{
    const char *text = (const char *)sqlite3_value_text(value);
    return error_damaged(db, "the %s %.40s names no %s", column, text ? text : "NULL", target);
}

static struct error *bad_reference(sqlite3_stmt *row, int column, const char *target)
{
    return error_bad_reference(sqlite3_db_handle(row), sqlite3_column_name(row, column),
                               sqlite3_column_value(row, column), target);
}

struct error *column_optional_id(sqlite3_stmt *row, int column, const char *target, size_t count,
                                 uint32_t *id)
{
    bool is_sound = value_optional_id(sqlite3_column_value(row, column), count, id);
    return is_sound ? NULL : bad_reference(row, column, target);
}

struct error *column_id(sqlite3_stmt *row, int column, const char *target, size_t count,
                        uint32_t *id)
{
    TRY(column_optional_id(row, column, target, count, id));
    return *id == ID_NONE ? bad_reference(row, column, target) : NULL;
}
