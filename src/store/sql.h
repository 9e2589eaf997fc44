/* Running SQL on a profile, with errors that name the file. */
#pragma once

#include "base/error.h"
#include "base/memory.h"

#include <sqlite3.h>
#include <stdint.h>

/* The connection's last failure, as "FILE: CAUSE". */
MUST_CHECK struct error *sql_error(sqlite3 *db) __attribute__((returns_nonnull));
/* Keeps errno for this thread's next sql_error(), if it is why a disk refused. SQLite itself
 * forgets it over a rollback or a second try. */
void sql_note_errno(void);

/* Runs statements that take no parameters. */
MUST_CHECK struct error *sql_run(sqlite3 *db, const char *statements);
MUST_CHECK struct error *sql_prepare(sqlite3 *db, const char *text, sqlite3_stmt **statement);
/* Steps once. `*has_row` is false at the end, where the statement is reset. */
MUST_CHECK struct error *sql_step(sqlite3_stmt *statement, bool *has_row);
/* Runs a bound statement to its end, and resets it. */
MUST_CHECK struct error *sql_finish(sqlite3_stmt *statement);
/* The first column of the first row; 0 if there is none. */
MUST_CHECK struct error *sql_integer(sqlite3 *db, const char *query, int64_t *value);
/* Commits, unless there is an `error`. After any failure the transaction is rolled back. */
MUST_CHECK struct error *sql_end_transaction(sqlite3 *db, struct error *error);

/* For `while (sql_next_row(statement, &error))`: false at the end and on failure. */
bool sql_next_row(sqlite3_stmt *statement, struct error **error);

/* NULL for NULL. Lasts until the next step. */
static inline const char *sql_column_text(sqlite3_stmt *statement, int column)
{
    return (const char *)sqlite3_column_text(statement, column);
}

/* NO_NUMBER for NULL, and NAN. */
int64_t sql_column_number(sqlite3_stmt *statement, int column);
double sql_column_real(sqlite3_stmt *statement, int column);

void cleanup_statement(sqlite3_stmt **statement);
void cleanup_database(sqlite3 **db);
#define AUTO_FINALIZE AUTO(cleanup_statement)
#define AUTO_DATABASE AUTO(cleanup_database)
