/* One rank's database while it is filled. */
#pragma once

#include "base/map.h"
#include "store/sql.h"

struct ascend_table {
    const char *name;
    /* For each column of the rows but the last, which is the rank: 'n' a plain value, 't' the id of
     * a string, 's' a scoped id, 'k' a scoped id that is the primary key. A capital stands for a
     * column that the table gets only when there is a value for it. */
    const char *types;
    const char *view;  /* without it or a query, the view of the table's name */
    const char *query; /* a parameter, if it has one, is the table's name */
};

struct draft {
    int64_t rank, first_source;
    FILE *content; /* a file without a name */
    sqlite3 *db;

    /* The rest is private. */
    sqlite3_stmt *read_string, *add_string, *add_row;
    struct map string_ids;  /* by the profile's */
    uint64_t added_columns; /* of the table at hand, a bit for each */
    bool has_lost_key;
};

/* The rank and the source must be set. Close it even after a failure. */
MUST_CHECK struct error *draft_open(struct draft *draft, sqlite3 *profile);
void draft_close(struct draft *draft);

MUST_CHECK struct error *draft_add_row(struct draft *draft, const struct ascend_table *table,
                                       sqlite3_stmt *row);
void draft_end_table(struct draft *draft);

/* Afterwards, `content` is whole and is at its start. */
MUST_CHECK struct error *draft_finish(struct draft *draft);
