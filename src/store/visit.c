#include "store/visit.h"

static const char pointer_type[] = "tare-visit";

struct visit {
    row_visitor *visit;
    void *context;
    struct error *error;
};

static void visit_row(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    struct visit *visit = count > 0 ? sqlite3_value_pointer(arguments[0], pointer_type) : NULL;
    if (visit)
        visit->error = visit->visit(visit->context, arguments + 1);
    if (!visit || visit->error)
        sqlite3_result_error_code(call, SQLITE_ABORT);
}

/* A function cannot be defined again while a statement runs, so only a query that lacks it does. */
static struct error *prepare(sqlite3 *db, const char *query, sqlite3_stmt **statement)
{
    if (sqlite3_prepare_v2(db, query, -1, statement, NULL) == SQLITE_OK)
        return NULL;
    sqlite3_create_function(db, "visit_row", -1, SQLITE_UTF8, NULL, visit_row, NULL, NULL);
    return sql_prepare(db, query, statement);
}

struct error *sql_visit(sqlite3 *db, const char *query, row_visitor *visitor, void *context)
{
    struct visit visit = {visitor, context, NULL};
    AUTO_FINALIZE sqlite3_stmt *statement = NULL;
    TRY(prepare(db, query, &statement));
    sqlite3_bind_pointer(statement, 1, &visit, pointer_type, NULL);
    struct error *error = sql_finish(statement);
    return error_first(visit.error, error);
}
