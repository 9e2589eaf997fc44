/* A connection to a benchmark database of either kind. Statements are constants from .sql files,
 * with parameters such as :name. What MySQL alone needs is in its executable comments, which
 * SQLite skips.
 *
 * An error that waiting may cure (a server that is down, a lock, a full disk) has a system_errno.
 */
#pragma once

#include "bench/database/address.h"
#include "bench/database/row.h"

struct bench_db;

enum bench_db_use {
    BENCH_DB_READ,  /* a file must exist */
    BENCH_DB_WRITE, /* makes the file and the tables, and migrates them */
};

MUST_CHECK struct error *bench_db_open(const struct address *address, enum bench_db_use use,
                                       struct bench_db **database);
/* Rolls back what was not committed. */
void bench_db_close(struct bench_db **database);
#define AUTO_DISCONNECT AUTO(bench_db_close)

/* Whether there are no tables yet, which only a reader sees. */
bool bench_db_is_blank(const struct bench_db *database);

/* The visitor may take the row's content, but may run no statement. */
typedef struct error *row_visitor(struct row *row, void *context);

/* `parameters` may be NULL. */
MUST_CHECK struct error *bench_db_each(struct bench_db *database, const char *statement,
                                       const struct row *parameters, row_visitor *visit,
                                       void *context);
MUST_CHECK struct error *bench_db_run(struct bench_db *database, const char *statement,
                                      const struct row *parameters);
/* Makes `row` the last row of the result, or empty. */
MUST_CHECK struct error *bench_db_one(struct bench_db *database, const char *statement,
                                      const struct row *parameters, struct row *row);

typedef VECTOR(struct row) row_list;
void row_list_free(row_list *rows);
/* Adds the result to `rows`. */
MUST_CHECK struct error *bench_db_all(struct bench_db *database, const char *statement,
                                      const struct row *parameters, row_list *rows);

/* Starts a transaction that no other writer overlaps. Call bench_db_end() even after a failure. */
MUST_CHECK struct error *bench_db_begin(struct bench_db *database);
/* Commits, unless there is an `error`. */
MUST_CHECK struct error *bench_db_end(struct bench_db *database, struct error *error);
