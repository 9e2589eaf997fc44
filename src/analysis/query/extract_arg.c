#include "analysis/query/extract_arg.h"

#include "analysis/resources.h"

#include <stdbool.h>
#include <stddef.h>

enum { SET, KEY };

static void finalize(void *lookup)
{
    sqlite3_finalize(lookup);
}

static void look_up(sqlite3_context *call, sqlite3_stmt *lookup, sqlite3_value **arguments)
{
    sqlite3_bind_value(lookup, 1, arguments[SET]);
    sqlite3_bind_value(lookup, 2, arguments[KEY]);
    int status = sqlite3_step(lookup);
    if (status == SQLITE_ROW)
        sqlite3_result_value(call, sqlite3_column_value(lookup, 0));
    else if (status != SQLITE_DONE)
        sqlite3_result_error(call, sqlite3_errmsg(sqlite3_db_handle(lookup)), -1);
    sqlite3_reset(lookup);
}

void extract_arg(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    if (sqlite3_value_type(arguments[SET]) == SQLITE_NULL)
        return;
    if (sqlite3_value_type(arguments[SET]) != SQLITE_INTEGER ||
        sqlite3_value_type(arguments[KEY]) != SQLITE_TEXT) {
        sqlite3_result_error(call, "extract_arg takes an arg_set_id and the text of a key", -1);
        return;
    }
    /* It is kept with the caller's statement: one on the connection would keep that from closing.
     */
    sqlite3_stmt *lookup = sqlite3_get_auxdata(call, KEY);
    bool is_new = !lookup;
    sqlite3 *db = sqlite3_context_db_handle(call);
    if (is_new &&
        sqlite3_prepare_v2(db, analysis_extract_arg_sql, -1, &lookup, NULL) != SQLITE_OK) {
        sqlite3_result_error(call, sqlite3_errmsg(db), -1);
        return;
    }
    look_up(call, lookup, arguments);
    if (is_new)
        sqlite3_set_auxdata(call, KEY, lookup, finalize);
}
