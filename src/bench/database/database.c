#include "bench/database/database.h"

#include "bench/database/driver.h"
#include "bench/database/format.h"
#include "bench/resources.h"

#include <inttypes.h>

struct bench_db {
    const struct driver *driver;
    void *connection;
    char *name;
    int64_t version;
};

struct error *bench_db_each(struct bench_db *database, const char *statement,
                            const struct row *parameters, row_visitor *visit, void *context)
{
    return database->driver->run(database->connection, statement, parameters, visit, context);
}

struct error *bench_db_run(struct bench_db *database, const char *statement,
                           const struct row *parameters)
{
    return bench_db_each(database, statement, parameters, NULL, NULL);
}

static struct error *take_row(struct row *row, void *context)
{
    struct row *kept = context;
    row_free(kept);
    *kept = *row;
    *row = (struct row){0};
    return NULL;
}

struct error *bench_db_one(struct bench_db *database, const char *statement,
                           const struct row *parameters, struct row *row)
{
    row_free(row);
    return bench_db_each(database, statement, parameters, take_row, row);
}

static struct error *collect_row(struct row *row, void *context)
{
    row_list *rows = context;
    vector_resize(rows, rows->count + 1);
    return take_row(row, &vector_last(rows));
}

struct error *bench_db_all(struct bench_db *database, const char *statement,
                           const struct row *parameters, row_list *rows)
{
    return bench_db_each(database, statement, parameters, collect_row, rows);
}

void row_list_free(row_list *rows)
{
    VECTOR_EACH (row, rows)
        row_free(row);
    vector_free(rows);
}

static struct error *run_script(struct bench_db *database, const char *script)
{
    return database->driver->run_script(database->connection, script);
}

static struct error *read_version(struct bench_db *database, const char *query)
{
    AUTO(row_free) struct row row = {0};
    TRY(bench_db_one(database, query, NULL, &row));
    database->version = GREATEST(row_number(&row, "version"), 0);
    if (database->version > bench_format.version)
        return error_new("%s has format version %" PRId64 ", and this tare knows versions up to "
                         "%d: use a newer tare",
                         database->name, database->version, bench_format.version);
    return NULL;
}

static struct error *find_version(struct bench_db *database)
{
    AUTO(row_free) struct row found = {0};
    TRY(bench_db_one(database, database->driver->survey, NULL, &found));
    if (row_number(&found, "formats") > 0)
        return read_version(database, bench_format_version_sql);
    if (row_number(&found, "obstacles") > 0)
        return error_new("%s is not a benchmark database of tare, and is left as it is",
                         database->name);
    return NULL;
}

/* Another writer may have been quicker. */
static struct error *take_steps(struct bench_db *database)
{
    TRY(run_script(database, database->driver->begin_steps));
    TRY(find_version(database));
    for (; database->version < bench_format.version; database->version++)
        TRY(run_script(database, bench_format.scripts[database->version]));
    return run_script(database, database->driver->end_steps);
}

struct error *bench_db_open(const struct address *address, enum bench_db_use use,
                            struct bench_db **opened)
{
    AUTO_DISCONNECT struct bench_db *database = NEW(struct bench_db);
    database->driver = address->is_server ? &server_driver : &sqlite_driver;
    database->name = mem_strdup(address->name);
    TRY(database->driver->open(address, use, &database->connection));
    TRY(find_version(database));
    if (use == BENCH_DB_WRITE && database->version < bench_format.version)
        TRY(take_steps(database));
    *opened = TAKE(database);
    return NULL;
}

void bench_db_close(struct bench_db **database)
{
    struct bench_db *closed = TAKE(*database);
    if (!closed)
        return;
    if (closed->connection)
        closed->driver->close(closed->connection);
    free(closed->name);
    free(closed);
}

bool bench_db_is_blank(const struct bench_db *database)
{
    return database->version == 0;
}

struct error *bench_db_begin(struct bench_db *database)
{
    TRY(run_script(database, database->driver->begin));
    return read_version(database, bench_lock_format_sql);
}

struct error *bench_db_end(struct bench_db *database, struct error *error)
{
    if (!error)
        error = run_script(database, "COMMIT;");
    if (error)
        error_free(run_script(database, "ROLLBACK;"));
    return error;
}
