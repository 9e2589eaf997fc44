/* schema: what a query can read. */
#include "analysis/query/functions.h"
#include "server/report_json.h"
#include "server/resources.h"
#include "server/routes.h"

/* A view may have to read a whole table for its first row. */
enum { STEPS_OF_A_QUICK_LOOK = 20000 };

static int give_up(void *context)
{
    (void)context;
    return 1;
}

static bool is_surely_empty(sqlite3_stmt *rows)
{
    sqlite3 *db = sqlite3_db_handle(rows);
    sqlite3_progress_handler(db, STEPS_OF_A_QUICK_LOOK, give_up, NULL);
    bool is_empty = sqlite3_step(rows) == SQLITE_DONE;
    sqlite3_progress_handler(db, 0, NULL, NULL);
    return is_empty;
}

static void put_table(struct json_writer *json, sqlite3_stmt *entry)
{
    const char *name = sql_column_text(entry, 0), *definition = sql_column_text(entry, 2);
    char *query = sqlite3_mprintf("SELECT * FROM \"%w\"", name);
    if (!query)
        mem_exhausted();
    AUTO_FINALIZE sqlite3_stmt *rows = NULL;
    sqlite3_prepare_v2(sqlite3_db_handle(entry), query, -1, &rows, NULL);
    sqlite3_free(query);

    json_begin_object(json, NULL);
    json_put_string(json, "name", name);
    json_put_string(json, "type", sql_column_text(entry, 1));
    json_put_string(json, "sql", definition ? definition : "");
    json_begin_array(json, "columns");
    for (int i = 0; i < sqlite3_column_count(rows); i++)
        json_put_string(json, NULL, sqlite3_column_name(rows, i));
    json_end_array(json);
    json_put_boolean(json, "is_empty", rows && definition && is_surely_empty(rows));
    json_end_object(json);
}

static struct error *answer(struct call *call)
{
    sqlite3 *db = call->snapshot->db;
    AUTO_FINALIZE sqlite3_stmt *entry = NULL;
    struct error *error;
    TRY(sql_functions_register(db));
    TRY(sql_prepare(db, server_tables_sql, &entry));
    json_begin_array(&call->json, "tables");
    while (sql_next_row(entry, &error))
        put_table(&call->json, entry);
    json_end_array(&call->json);
    return error;
}

const struct route schema_route = {
    .path = "schema",
    .answer = answer,
};
