/* A vendor's SQLite file, which is only read and is not trusted. Ordinary tables alone are looked
 * at, so no view, trigger, virtual table or computed column of the file ever runs. Names of tables
 * and columns ignore case. */
#pragma once

#include "base/interner.h"
#include "import/devices/trace.h"
#include "store/sql.h"

enum { DATABASE_LONGEST_VALUE = 16 << 20 };

struct database {
    const char *name;           /* for messages */
    struct device_trace *trace; /* gets the notes; NULL while the format is being told */
    struct error *error;        /* the first failure, after which no table has rows */
    struct interner tables;     /* their names, in the file's order */

    /* The rest is private. */
    sqlite3 *connection;
    struct interner unread; /* views and virtual tables */
    struct interner noted;
    int64_t size;
    int copies;
    bool is_profile, is_damaged, has_journal;
};

/* It may use up the input. Close it even after a failure. */
MUST_CHECK struct error *database_open(struct input *input, struct database *database);
void database_close(struct database *database);

/* Even of a new one, whose mark is still in its log. It takes nothing from the input. */
bool database_is_profile(struct input *input);

bool database_has_table(const struct database *database, const char *table);
/* As that, but if it is missing a note says "FILE has no table TABLE, so CONSEQUENCE." */
bool database_expect_table(struct database *database, const char *table, const char *consequence);

/* For the reader of rows: notes a table that is missing only because it is not an ordinary one. */
void database_note_unread(struct database *database, const char *table);
/* Damage gets a note, and reading goes on elsewhere. Any other status becomes the error. */
void database_fail(struct database *database, const char *table, int status);
