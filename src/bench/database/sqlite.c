/* A benchmark database in a file. It has a rollback journal, so that it is one file at rest and
 * works wherever file locks do. */
#include "base/map.h"
#include "bench/database/driver.h"
#include "bench/resources.h"
#include "store/connection.h"

#include <errno.h>
#include <sys/stat.h>

struct file {
    sqlite3 *db;
    struct map statements;
};

static struct error *failure(const struct file *file)
{
    struct error *error = sql_error(file->db);
    int code = sqlite3_errcode(file->db) & 0xff;
    if (code == SQLITE_BUSY || code == SQLITE_FULL)
        error->system_errno = code == SQLITE_BUSY ? EBUSY : ENOSPC;
    return error;
}

/* A folder that cannot be made shows when the file is opened. */
static void make_folders_of(const char *path)
{
    AUTO_FREE char *folder = mem_strdup(path);
    for (char *slash = strchr(folder + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(folder, S_IRWXU);
        *slash = '/';
    }
}

static struct error *run_script(void *connection, const char *script)
{
    struct file *file = connection;
    return sqlite3_exec(file->db, script, NULL, NULL, NULL) == SQLITE_OK ? NULL : failure(file);
}

static struct error *open_file(const struct address *address, enum bench_db_use use,
                               void **connection)
{
    struct stat status;
    if (stat(address->name, &status) == 0 && !S_ISREG(status.st_mode))
        return error_new("%s is not a regular file", address->name);
    if (use == BENCH_DB_WRITE && address->is_usual)
        make_folders_of(address->name);
    struct file *file = *connection = NEW(struct file);
    /* A reader may have to undo the transaction of a writer that was killed. SQLite falls back to
     * reading alone. */
    int flags = SQLITE_OPEN_READWRITE | (use == BENCH_DB_WRITE ? SQLITE_OPEN_CREATE : 0);
    TRY(connection_open(address->name, flags, CONNECTION_SHARED, &file->db));
    if (use == BENCH_DB_WRITE && sqlite3_db_readonly(file->db, "main"))
        return error_errno(EACCES, "cannot write %s", address->name);
    sqlite3_busy_timeout(file->db, LOCK_WAIT_SECONDS * 1000);
    return run_script(file, "PRAGMA foreign_keys = ON;");
}

static void close_file(void *connection)
{
    struct file *file = connection;
    MAP_EACH (entry, &file->statements)
        sqlite3_finalize(entry->value.pointer);
    map_free(&file->statements);
    sqlite3_close_v2(file->db);
    free(file);
}

static void bind_parameters(sqlite3_stmt *statement, const struct row *parameters)
{
    for (int i = 1; i <= sqlite3_bind_parameter_count(statement); i++) {
        struct value value = row_value(parameters, sqlite3_bind_parameter_name(statement, i) + 1);
        if (value_is_null(value))
            sqlite3_bind_null(statement, i);
        else if (value.text)
            sqlite3_bind_text(statement, i, value.text, -1, SQLITE_TRANSIENT);
        else if (value.is_real)
            sqlite3_bind_double(statement, i, value.real);
        else
            sqlite3_bind_int64(statement, i, value.number);
    }
}

static struct error *visit_row(sqlite3_stmt *statement, row_visitor *visit, void *context)
{
    AUTO(row_free) struct row row = {0};
    for (int i = 0; i < sqlite3_column_count(statement); i++) {
        int type = sqlite3_column_type(statement, i);
        row_set(&row, sqlite3_column_name(statement, i),
                type == SQLITE_INTEGER ? number_value(sqlite3_column_int64(statement, i))
                : type == SQLITE_FLOAT ? real_value(sqlite3_column_double(statement, i))
                                       : text_value(sql_column_text(statement, i)));
    }
    return visit(&row, context);
}

static struct error *run(void *connection, const char *text, const struct row *parameters,
                         row_visitor *visit, void *context)
{
    struct file *file = connection;
    sqlite3_stmt *statement = map_pointer(&file->statements, (uintptr_t)text);
    if (!statement) {
        if (sqlite3_prepare_v2(file->db, text, -1, &statement, NULL) != SQLITE_OK)
            return failure(file);
        map_insert(&file->statements, (uintptr_t)text, NULL)->pointer = statement;
    }
    bind_parameters(statement, parameters);
    struct error *error = NULL;
    for (int status; !error && (status = sqlite3_step(statement)) != SQLITE_DONE;) {
        if (status != SQLITE_ROW)
            error = failure(file);
        else if (visit)
            error = visit_row(statement, visit, context);
    }
    sqlite3_reset(statement);
    return error;
}

const struct driver sqlite_driver = {
    .open = open_file,
    .close = close_file,
    .run_script = run_script,
    .run = run,
    .survey = bench_sqlite_survey_sql,
    .begin = "BEGIN IMMEDIATE;",
    .begin_steps = "BEGIN IMMEDIATE;",
    .end_steps = bench_sqlite_end_steps_sql,
};
