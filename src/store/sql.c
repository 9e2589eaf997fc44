#include "store/sql.h"

#include "base/quantity.h"
#include "base/sqlite_header.h"
#include "store/value.h"

#include <errno.h>
#include <math.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

/* Where SQLite keeps sorts, and databases without a name. */
static const char *spill_folder(void)
{
    const char *folder = getenv("SQLITE_TMPDIR");
    folder = folder && *folder ? folder : getenv("TMPDIR");
    return folder && *folder ? folder : "/var/tmp";
}

/* SQLite does not tell which of its files found no room. */
static struct error *full_disk(const char *path)
{
    enum { AMPLE_BYTES = 64 << 20 };
    struct statvfs disk;
    if (statvfs(path, &disk) == 0 && disk.f_bavail * disk.f_frsize < AMPLE_BYTES)
        return error_new("%s: the disk is full", path);
    return error_new("%s: the disk is full, there or in the temporary folder %s (see TMPDIR)", path,
                     spill_folder());
}

static struct error *damaged(sqlite3 *db, const char *path)
{
    struct stat file;
    int64_t whole = sqlite_header_of(path).size;
    if (stat(path, &file) != 0 || file.st_size >= whole)
        return error_new("%s is damaged: %s", path, sqlite3_errmsg(db));
    return error_new("%s is cut short: it has %s of its %s bytes", path,
                     format_count(file.st_size).text, format_count(whole).text);
}

static _Thread_local int refusal;

void sql_note_errno(void)
{
    if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG || errno == EIO)
        refusal = errno;
}

struct error *sql_error(sqlite3 *db)
{
    sql_note_errno();
    int noted = refusal;
    refusal = 0;
    const char *path = sqlite3_db_filename(db, "main");
    int code = sqlite3_errcode(db) & 0xff;
    bool is_nameless = !path || !*path;
    if (code == SQLITE_FULL && is_nameless)
        return error_new("the disk is full in the temporary folder %s (see TMPDIR)",
                         spill_folder());
    if (code == SQLITE_FULL)
        return full_disk(path);
    if (code == SQLITE_CORRUPT && !is_nameless)
        return damaged(db, path);
    int system_errno = noted ? noted : sqlite3_system_errno(db);
    bool has_cause = (code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && system_errno != 0;
    if (has_cause && is_nameless)
        return error_errno(system_errno, "a temporary file in %s", spill_folder());
    if (has_cause)
        return error_errno(system_errno, "%s: %s", path, sqlite3_errmsg(db));
    return error_new("%s: %s", is_nameless ? "profile" : path, sqlite3_errmsg(db));
}

struct error *sql_run(sqlite3 *db, const char *statements)
{
    return sqlite3_exec(db, statements, NULL, NULL, NULL) == SQLITE_OK ? NULL : sql_error(db);
}

struct error *sql_prepare(sqlite3 *db, const char *text, sqlite3_stmt **statement)
{
    return sqlite3_prepare_v2(db, text, -1, statement, NULL) == SQLITE_OK ? NULL : sql_error(db);
}

struct error *sql_step(sqlite3_stmt *statement, bool *has_row)
{
    int status = sqlite3_step(statement);
    *has_row = status == SQLITE_ROW;
    if (*has_row)
        return NULL;
    struct error *error = status == SQLITE_DONE ? NULL : sql_error(sqlite3_db_handle(statement));
    sqlite3_reset(statement);
    return error;
}

bool sql_next_row(sqlite3_stmt *statement, struct error **error)
{
    bool has_row;
    *error = sql_step(statement, &has_row);
    return has_row;
}

struct error *sql_finish(sqlite3_stmt *statement)
{
    struct error *error;
    while (sql_next_row(statement, &error))
        continue;
    return error;
}

struct error *sql_integer(sqlite3 *db, const char *query, int64_t *value)
{
    AUTO_FINALIZE sqlite3_stmt *statement = NULL;
    bool has_row;
    TRY(sql_prepare(db, query, &statement));
    TRY(sql_step(statement, &has_row));
    *value = has_row ? sqlite3_column_int64(statement, 0) : 0;
    return NULL;
}

struct error *sql_end_transaction(sqlite3 *db, struct error *error)
{
    if (!error)
        error = sql_run(db, "COMMIT");
    if (error)
        sqlite3_exec(db, "ROLLBACK", NULL, NULL, NULL);
    return error;
}

int64_t sql_column_number(sqlite3_stmt *statement, int column)
{
    bool is_null = sqlite3_column_type(statement, column) == SQLITE_NULL;
    return is_null ? NO_NUMBER : sqlite3_column_int64(statement, column);
}

double sql_column_real(sqlite3_stmt *statement, int column)
{
    bool is_null = sqlite3_column_type(statement, column) == SQLITE_NULL;
    return is_null ? NAN : sqlite3_column_double(statement, column);
}

void cleanup_statement(sqlite3_stmt **statement)
{
    sqlite3_finalize(*statement);
}

void cleanup_database(sqlite3 **db)
{
    sqlite3_close_v2(*db);
}
