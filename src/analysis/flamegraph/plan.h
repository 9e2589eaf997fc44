/* From the WHERE clause of a query on the flame graph table to the graph's arguments. */
#pragma once

#include "analysis/flamegraph/graph.h"

/* In the order of flamegraph_columns.sql. */
enum flame_column {
    FLAME_ID,
    FLAME_TYPE,
    FLAME_TS,
    FLAME_UPID,
    FLAME_PROFILE_TYPE,
    FLAME_FOCUS,
    FLAME_DEPTH,
    FLAME_NAME,
    FLAME_MAP_NAME,
    FLAME_FIRST_MEASURE, /* each measure has an own and a cumulative column */
    FLAME_PARENT_ID = FLAME_FIRST_MEASURE + 2 * FLAME_MEASURES,
    FLAME_SOURCE_FILE,
    FLAME_LINE_NUMBER,
    FLAME_UPID_GROUP,
};

struct flame_query {
    struct flame_arguments arguments;
    bool matches_nothing; /* something is compared with NULL */
    bool has_id;          /* it wants one node, as a join on parent_id does */
    int64_t id;
};

/* xBestIndex. The plan is a letter for each value that xFilter will get. */
int flame_plan(sqlite3_vtab *table, sqlite3_index_info *info);
void flame_query_read(const char *plan, sqlite3_value **values, struct flame_query *query);

bool flame_arguments_equal(const struct flame_arguments *a, const struct flame_arguments *b);
void flame_arguments_free(struct flame_arguments *arguments);
