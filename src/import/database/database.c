#include "import/database/database.h"

#include "base/file.h"
#include "base/sqlite_header.h"
#include "import/database/unpack.h"
#include "import/resources.h"
#include "store/connection.h"
#include "store/format.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_TABLES = 20000 };

/* NULL unless the content is a file's own bytes, and that file has the input's name. */
static char *real_path(const struct input *input, struct stat *file)
{
    int fd = input_file(input);
    AUTO_FREE char *path = fd >= 0 ? realpath(input->name, NULL) : NULL;
    return path && fstat(fd, file) == 0 && path_leads_to(path, file) ? TAKE(path) : NULL;
}

static int64_t size_beside(const char *path, const char *ending)
{
    AUTO_FREE char *other = mem_printf("%s%s", path, ending);
    struct stat file;
    return stat(other, &file) == 0 && S_ISREG(file.st_mode) ? file.st_size : 0;
}

/* A journal that is kept for use again starts with zeroes. */
static bool has_open_journal(const char *path)
{
    AUTO_FREE char *journal = mem_printf("%s-journal", path);
    AUTO_CLOSE int fd = file_open_regular(journal);
    char first = 0;
    return fd >= 0 && file_read_at(fd, 0, &first, 1) && first != 0;
}

static char *immutable_address(const char *path)
{
    AUTO_VECTOR VECTOR(char) escaped = {0};
    for (const unsigned char *at = (const unsigned char *)path; *at; at++) {
        vector_push(&escaped, '%');
        vector_push(&escaped, "0123456789abcdef"[*at >> 4]);
        vector_push(&escaped, "0123456789abcdef"[*at & 15]);
    }
    vector_push(&escaped, '\0');
    return mem_printf("file:%s?immutable=1", escaped.items);
}

/* Neither way takes a lock or makes a file. Only the first reads a log. */
static struct error *connect(struct database *database, const char *path, bool has_log)
{
    if (has_log)
        return connection_open(path, SQLITE_OPEN_READONLY, CONNECTION_ALONE, &database->connection);
    AUTO_FREE char *address = immutable_address(path);
    int flags = SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(address, &database->connection, flags, NULL) == SQLITE_OK)
        return NULL;
    int cause = sqlite3_system_errno(database->connection);
    return error_errno(cause ? cause : EIO, "cannot open %s", database->name);
}

static int list_tables(struct database *database)
{
    AUTO_FINALIZE sqlite3_stmt *list = NULL;
    int status =
        sqlite3_prepare_v2(database->connection, import_database_tables_sql, -1, &list, NULL);
    if (status != SQLITE_OK)
        return status;
    for (int count = 0; (status = sqlite3_step(list)) == SQLITE_ROW; count++) {
        const char *name = sql_column_text(list, 0);
        if (count > MOST_TABLES)
            return SQLITE_TOOBIG;
        if (name)
            intern_text(sqlite3_column_int(list, 1) ? &database->tables : &database->unread, name,
                        NULL);
    }
    return status;
}

static struct error *read_schema(struct database *database)
{
    sqlite3 *connection = database->connection;
    sqlite3_limit(connection, SQLITE_LIMIT_LENGTH, DATABASE_LONGEST_VALUE);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
#ifdef SQLITE_DBCONFIG_ENABLE_VIEW
    sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
#endif
#if SQLITE_VERSION_NUMBER >= 3030000
    sqlite3_drop_modules(connection, NULL);
#endif
    sqlite3_exec(connection, import_database_distrust_sql, NULL, NULL, NULL);
    int status = list_tables(database);
    if (status == SQLITE_CORRUPT) {
        /* Only so does SQLite make do with the pages and the part of the schema that are there.
         * The connection still cannot write. */
        database->is_damaged = true;
        sqlite3_db_config(connection, SQLITE_DBCONFIG_DEFENSIVE, 0, NULL);
        sqlite3_exec(connection, "PRAGMA writable_schema = ON", NULL, NULL, NULL);
        status = list_tables(database);
    }
    if (status == SQLITE_TOOBIG)
        return error_new("%s: its schema is over the limit of %d entries of %d MiB", database->name,
                         MOST_TABLES, DATABASE_LONGEST_VALUE >> 20);
    if (status != SQLITE_DONE && database->tables.keys.count == 0)
        return error_new("%s is a database that is damaged or cut short, and none of its tables "
                         "can be read: %s",
                         database->name, sqlite3_errstr(status));
    int64_t application = 0;
    error_free(sql_integer(connection, "PRAGMA application_id", &application));
    database->is_profile = application == PROFILE_APPLICATION_ID;
    return NULL;
}

static struct error *open_copy(struct input *input, struct database *database)
{
    AUTO(unpacked_remove) struct unpacked copy = {0};
    TRY(unpack_database(input, &copy));
    database->size = copy.size;
    database->is_damaged = copy.is_cut_short;
    TRY(connect(database, copy.path, false));
    return read_schema(database);
}

struct error *database_open(struct input *input, struct database *database)
{
    *database = (struct database){.name = input->name};
    struct stat file;
    AUTO_FREE char *path = real_path(input, &file);
    int64_t log_size = path ? size_beside(path, "-wal") : 0;
    if (!path || (log_size == 0 && file.st_size % unpack_page_size(input) != 0))
        return open_copy(input, database);
    database->size = file.st_size + log_size;
    database->has_journal = has_open_journal(path);
    TRY(connect(database, path, log_size > 0));
    return read_schema(database);
}

void database_close(struct database *database)
{
    sqlite3_close_v2(TAKE(database->connection));
    error_free(TAKE(database->error));
    interner_free(&database->tables);
    interner_free(&database->unread);
    interner_free(&database->noted);
}

bool database_is_profile(struct input *input)
{
    size_t size = input_fill(input, IMPORT_SIGN_SIZE);
    struct sqlite_header header = sqlite_header_parse(input->at, size);
    if (!header.is_database)
        return false;
    if (header.application_id == PROFILE_APPLICATION_ID)
        return true;
    struct stat file;
    AUTO_FREE char *path = real_path(input, &file);
    if (!path || size_beside(path, "-wal") == 0)
        return false;
    AUTO(database_close) struct database database = {.name = input->name};
    struct error *error = connect(&database, path, true);
    if (!error)
        error = read_schema(&database);
    /* Without locks, a log that is being written may seem damaged. */
    bool may_be_profile = error || database.is_profile;
    error_free(error);
    return may_be_profile;
}

static bool is_among(const struct interner *names, const char *name)
{
    VECTOR_EACH (key, &names->keys) {
        if (sqlite3_stricmp(key->bytes, name) == 0)
            return true;
    }
    return false;
}

bool database_has_table(const struct database *database, const char *table)
{
    return is_among(&database->tables, table);
}

/* A note on a table has its name as the topic. */
static bool is_first_note(struct database *database, const char *table)
{
    bool is_new = false;
    if (database->trace)
        intern_text(&database->noted, table, &is_new);
    return is_new;
}

bool database_expect_table(struct database *database, const char *table, const char *consequence)
{
    if (database_has_table(database, table))
        return true;
    database_note_unread(database, table);
    if (is_first_note(database, table))
        trace_note(database->trace, table, "%s has no table %s, so %s.", database->name, table,
                   consequence);
    return false;
}

void database_note_unread(struct database *database, const char *table)
{
    if (is_among(&database->unread, table) && is_first_note(database, table))
        trace_note(database->trace, table,
                   "%s in %s was not read: it is a view or a virtual table, and an input's own "
                   "SQL is never run.",
                   table, database->name);
}

void database_fail(struct database *database, const char *table, int status)
{
    status &= 0xff;
    /* A plain error is a table that the readable part of the schema does not define. */
    if (status == SQLITE_CORRUPT || (status == SQLITE_ERROR && database->is_damaged)) {
        if (is_first_note(database, table))
            trace_note(database->trace, table,
                       "The table %s of %s is damaged; the rows that could be read were kept.",
                       table, database->name);
    } else if (!database->error && status == SQLITE_TOOBIG) {
        database->error = error_new("%s: a value in the table %s is over the limit of %d MiB",
                                    database->name, table, DATABASE_LONGEST_VALUE >> 20);
    } else if (!database->error) {
        database->error = error_new("%s: cannot read the table %s: %s", database->name, table,
                                    sqlite3_errmsg(database->connection));
    }
}
