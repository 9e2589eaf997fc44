#include "analysis/query/query.h"

#include "analysis/query/functions.h"
#include "analysis/warnings.h"

enum {
    PAGE_ROWS = 1000,
    PAGE_BYTES = 4 << 20,
};

struct error *query_open(struct snapshot *snapshot, sqlite3 **db, struct report *report)
{
    TRY(warnings_add(snapshot, report));
    /* Each statement sees the profile as it then is, and an idle shell holds no lock. */
    TRY(sql_run(snapshot->db, "COMMIT"));
    TRY(sql_functions_register(snapshot->db));
    /* This also rules out VACUUM INTO, which writes a file from a read-only connection. */
    sqlite3_limit(snapshot->db, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_db_config(snapshot->db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(snapshot->db, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, NULL);
    sqlite3_enable_load_extension(snapshot->db, false);
    *db = TAKE(snapshot->db);
    return NULL;
}

static struct error *failure(sqlite3 *db, const char *statements, const char *statement)
{
    const char *place = statement + strspn(statement, " \t\r\n");
#if SQLITE_VERSION_NUMBER >= 3038000
    if (sqlite3_error_offset(db) >= 0)
        place = statement + strnlen(statement, (size_t)sqlite3_error_offset(db));
#endif
    size_t line = 1, column = 1;
    for (const char *at = statements; at < place; at++) {
        line += *at == '\n';
        column = *at == '\n' ? 1 : column + 1;
    }
    int code = sqlite3_errcode(db) & 0xff;
    if (code == SQLITE_INTERRUPT)
        return error_new("the query was cancelled");
    if (code == SQLITE_CORRUPT || code == SQLITE_IOERR || code == SQLITE_FULL)
        return sql_error(db);
    const char *cause = sqlite3_errmsg(db);
    if (code == SQLITE_READONLY || strstr(cause, "too many attached"))
        cause = "queries cannot write or attach files; CREATE TEMP TABLE and CREATE TEMP VIEW work";
    return error_new("SQL line %zu, column %zu: %s", line, column, cause);
}

static void add_hex(struct table *page, const unsigned char *bytes, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    AUTO_FREE char *hex = mem_alloc(size, 2);
    for (size_t i = 0; i < size; i++) {
        hex[2 * i] = digits[bytes[i] >> 4];
        hex[2 * i + 1] = digits[bytes[i] & 15];
    }
    table_bytes(page, hex, 2 * size);
}

static void add_cell(struct table *page, sqlite3_stmt *row, int column)
{
    int type = sqlite3_column_type(row, column);
    if (type == SQLITE_INTEGER) {
        table_integer(page, sqlite3_column_int64(row, column));
    } else if (type == SQLITE_FLOAT) {
        table_real(page, sqlite3_column_double(row, column));
    } else if (type == SQLITE_BLOB) {
        const unsigned char *bytes = sqlite3_column_blob(row, column);
        add_hex(page, bytes, (size_t)sqlite3_column_bytes(row, column));
    } else if (type == SQLITE_TEXT) {
        const char *text = sql_column_text(row, column);
        table_bytes(page, text, (size_t)sqlite3_column_bytes(row, column));
    } else {
        table_null(page);
    }
}

void query_add_columns(struct table *table, sqlite3_stmt *row)
{
    for (int i = 0; i < sqlite3_column_count(row); i++)
        vector_push(&table->columns,
                    {.name = arena_strdup(&table->arena, sqlite3_column_name(row, i))});
}

void query_add_row(struct table *table, sqlite3_stmt *row)
{
    for (int i = 0; i < sqlite3_column_count(row); i++)
        add_cell(table, row, i);
}

/* `*status` is SQLite's, of the last step. */
static struct error *deliver(sqlite3_stmt *row, query_sink *sink, void *context, int *status)
{
    AUTO(table_free) struct table page = {0};
    AUTO(arena_free) struct arena names = {0};
    *status = sqlite3_step(row);
    int columns = sqlite3_column_count(row);
    for (int i = 0; i < columns; i++)
        vector_push(&page.columns, {.name = arena_strdup(&names, sqlite3_column_name(row, i))});
    bool continues = false;
    size_t bytes = 0;
    for (; *status == SQLITE_ROW; *status = sqlite3_step(row)) {
        if (table_rows(&page) == PAGE_ROWS || bytes > PAGE_BYTES) {
            TRY(sink(context, &page, continues));
            table_clear_rows(&page);
            continues = true;
            bytes = 0;
        }
        for (int i = 0; i < columns; i++) {
            add_cell(&page, row, i);
            bytes += vector_last(&page.cells).size;
        }
    }
    return columns > 0 && *status == SQLITE_DONE ? sink(context, &page, continues) : NULL;
}

struct error *query_run(sqlite3 *db, const char *statements, query_sink *sink, void *context)
{
    for (const char *next = statements, *rest; *next; next = rest) {
        AUTO_FINALIZE sqlite3_stmt *row = NULL;
        if (sqlite3_prepare_v2(db, next, -1, &row, &rest) != SQLITE_OK)
            return failure(db, statements, next);
        int status = SQLITE_DONE;
        if (row)
            TRY(deliver(row, sink, context, &status));
        if (status != SQLITE_DONE)
            return failure(db, statements, next);
    }
    return NULL;
}
