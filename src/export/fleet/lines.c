#include "export/fleet/lines.h"

struct json_writer line_begin(FILE *out, const char *table)
{
    struct json_writer line = {.out = out};
    json_begin_object(&line, NULL);
    json_put_string(&line, "table", table);
    return line;
}

void line_end(struct json_writer *line)
{
    json_end_object(line);
    fputc('\n', line->out);
}

/* SQLite's JSON may hold bytes that are not UTF-8. */
static void put_nested(struct json_writer *line, const char *name, const char *text)
{
    AUTO_FREE char *key = mem_printf("%.*s", (int)strcspn(name, ":"), name);
    AUTO_FREE char *strict = json_capture_text(text);
    if (strict)
        json_put_raw(line, key, strict);
}

void line_put_columns(struct json_writer *line, sqlite3_stmt *row)
{
    for (int i = 0; i < sqlite3_column_count(row); i++) {
        int type = sqlite3_column_type(row, i);
        if (type == SQLITE_NULL)
            continue;
        const char *name = sqlite3_column_name(row, i);
        if (type == SQLITE_INTEGER)
            json_put_integer(line, name, sqlite3_column_int64(row, i));
        else if (type == SQLITE_FLOAT)
            json_put_real(line, name, sqlite3_column_double(row, i));
        else if (strchr(name, ':'))
            put_nested(line, name, sql_column_text(row, i));
        else
            json_put_string(line, name, sql_column_text(row, i));
    }
}

struct error *lines_write(FILE *out, const char *table, sqlite3_stmt *rows)
{
    struct error *error;
    while (sql_next_row(rows, &error) && !ferror_unlocked(out)) {
        struct json_writer line = line_begin(out, table);
        line_put_columns(&line, rows);
        line_end(&line);
    }
    return error;
}
