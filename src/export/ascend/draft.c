#include "export/ascend/draft.h"

#include "base/file.h"
#include "export/resources.h"
#include "store/devices.h"
#include "store/direct.h"

#include <ctype.h>

static void cleanup_sql(char **sql)
{
    sqlite3_free(*sql);
}

static struct error *run_formatted(sqlite3 *db, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    AUTO(cleanup_sql) char *sql = sqlite3_vmprintf(format, values);
    va_end(values);
    if (!sql)
        mem_exhausted();
    return sql_run(db, sql);
}

static struct error *open_file(struct draft *draft)
{
    AUTO_FREE char *name = mem_printf("a temporary file in %s", file_temporary_folder());
    TRY(file_open_temporary(&draft->content));
    TRY(direct_open(fileno(draft->content), name, &draft->db));
    return sql_run(draft->db, export_ascend_create_sql);
}

/* An Ascend database gets all of its strings back, under their own ids. */
static struct error *restore_strings(struct draft *draft, sqlite3 *profile)
{
    enum { NUMBER, PROFILE_ID, VALUE };
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    TRY(sql_prepare(profile, export_ascend_own_strings_sql, &row));
    sqlite3_bind_int64(row, 1, draft->first_source);
    struct error *error;
    while (sql_next_row(row, &error)) {
        sqlite3_bind_value(draft->add_string, 1, sqlite3_column_value(row, NUMBER));
        sqlite3_bind_value(draft->add_string, 2, sqlite3_column_value(row, VALUE));
        TRY(sql_finish(draft->add_string));
        bool is_new;
        uint64_t key = (uint64_t)sql_column_number(row, PROFILE_ID);
        union map_value *id = map_insert(&draft->string_ids, key, &is_new);
        if (is_new)
            id->number = sqlite3_column_int64(row, NUMBER);
    }
    return error;
}

struct error *draft_open(struct draft *draft, sqlite3 *profile)
{
    TRY(open_file(draft));
    TRY(sql_prepare(draft->db, "INSERT INTO STRING_IDS VALUES (?, ?)", &draft->add_string));
    TRY(sql_prepare(profile, "SELECT value FROM string WHERE id = ?", &draft->read_string));
    return restore_strings(draft, profile);
}

void draft_close(struct draft *draft)
{
    sqlite3_finalize(TAKE(draft->read_string));
    sqlite3_finalize(TAKE(draft->add_string));
    sqlite3_finalize(TAKE(draft->add_row));
    sqlite3_close_v2(TAKE(draft->db));
    if (draft->content)
        fclose(TAKE(draft->content));
    map_free(&draft->string_ids);
}

static struct error *export_string(struct draft *draft, int64_t *id)
{
    const union map_value *known = map_find(&draft->string_ids, (uint64_t)*id);
    if (known) {
        *id = known->number;
        return NULL;
    }
    bool has_row;
    sqlite3_bind_int64(draft->read_string, 1, *id);
    TRY(sql_step(draft->read_string, &has_row));
    sqlite3_clear_bindings(draft->add_string);
    if (has_row)
        sqlite3_bind_value(draft->add_string, 2, sqlite3_column_value(draft->read_string, 0));
    sqlite3_reset(draft->read_string);
    TRY(sql_finish(draft->add_string));
    int64_t added = sqlite3_last_insert_rowid(draft->db);
    map_insert(&draft->string_ids, (uint64_t)*id, NULL)->number = added;
    *id = added;
    return NULL;
}

static bool has_column(const struct draft *draft, const struct ascend_table *table, int column)
{
    return islower(table->types[column]) || draft->added_columns >> column & 1;
}

static struct error *prepare_insert(struct draft *draft, const struct ascend_table *table,
                                    sqlite3_stmt *row)
{
    sqlite3_str *text = sqlite3_str_new(draft->db);
    sqlite3_str_appendf(text, "INSERT OR FAIL INTO \"%w\" ", table->name);
    for (int i = 0; table->types[i]; i++) {
        if (has_column(draft, table, i))
            sqlite3_str_appendf(text, "%s\"%w\"", i == 0 ? "(" : ", ", sqlite3_column_name(row, i));
    }
    for (int i = 0; table->types[i]; i++) {
        if (has_column(draft, table, i))
            sqlite3_str_appendf(text, "%s?%d", i == 0 ? ") VALUES (" : ", ", i + 1);
    }
    sqlite3_str_appendall(text, ")");
    AUTO(cleanup_sql) char *sql = sqlite3_str_finish(text);
    if (!sql)
        mem_exhausted();
    return sql_prepare(draft->db, sql, &draft->add_row);
}

/* Rows that break the vendor's key are not lost to it. */
static struct error *drop_key(struct draft *draft, const struct ascend_table *table)
{
    draft->has_lost_key = true;
    sqlite3_finalize(TAKE(draft->add_row));
    return run_formatted(draft->db, export_ascend_drop_key_sql, table->name, table->name,
                         table->name);
}

static struct error *fit_table(struct draft *draft, const struct ascend_table *table,
                               sqlite3_stmt *row)
{
    for (int i = 0; table->types[i]; i++) {
        bool is_null = sqlite3_column_type(row, i) == SQLITE_NULL;
        if (is_null && table->types[i] == 'k' && !draft->has_lost_key)
            TRY(drop_key(draft, table));
        if (is_null || has_column(draft, table, i))
            continue;
        draft->added_columns |= UINT64_C(1) << i;
        sqlite3_finalize(TAKE(draft->add_row));
        TRY(run_formatted(draft->db, "ALTER TABLE \"%w\" ADD \"%w\" NUMERIC", table->name,
                          sqlite3_column_name(row, i)));
    }
    return draft->add_row ? NULL : prepare_insert(draft, table, row);
}

static struct error *bind_column(struct draft *draft, int type, sqlite3_stmt *row, int column)
{
    if (type == 'n' || sqlite3_column_type(row, column) != SQLITE_INTEGER) {
        sqlite3_bind_value(draft->add_row, column + 1, sqlite3_column_value(row, column));
        return NULL;
    }
    int64_t id = sqlite3_column_int64(row, column);
    if (type == 't')
        TRY(export_string(draft, &id));
    else if (id >> SCOPED_NUMBER_BITS == draft->first_source)
        id &= (INT64_C(1) << SCOPED_NUMBER_BITS) - 1;
    sqlite3_bind_int64(draft->add_row, column + 1, id);
    return NULL;
}

static struct error *insert_row(struct draft *draft, const struct ascend_table *table,
                                sqlite3_stmt *row)
{
    TRY(fit_table(draft, table, row));
    for (int i = 0; table->types[i]; i++) {
        if (has_column(draft, table, i))
            TRY(bind_column(draft, tolower(table->types[i]), row, i));
    }
    return sql_finish(draft->add_row);
}

struct error *draft_add_row(struct draft *draft, const struct ascend_table *table,
                            sqlite3_stmt *row)
{
    struct error *error = insert_row(draft, table, row);
    if (!error || sqlite3_errcode(draft->db) != SQLITE_CONSTRAINT)
        return error;
    error_free(error);
    TRY(drop_key(draft, table));
    return insert_row(draft, table, row);
}

void draft_end_table(struct draft *draft)
{
    sqlite3_finalize(TAKE(draft->add_row));
    draft->added_columns = 0;
    draft->has_lost_key = false;
}

struct error *draft_finish(struct draft *draft)
{
    int64_t has_foreign_tasks;
    TRY(sql_integer(draft->db, "SELECT 1 FROM TARE_TASK_INFO", &has_foreign_tasks));
    if (!has_foreign_tasks)
        TRY(sql_run(draft->db, "DROP TABLE TARE_TASK_INFO"));
    return sql_run(draft->db, export_ascend_finish_sql);
}
