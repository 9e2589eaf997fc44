/* Typed rows: what analyses return and front ends show. All zeroes is an empty table. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"

#include <stdbool.h>
#include <stdint.h>

/* What a column means, which tells a front end how to show it to people. Data formats write every
 * cell as it is. */
enum column_kind {
    COLUMN_PLAIN,   /* an id, a name, or whatever a query gave */
    COLUMN_WEIGHT,  /* in the table's unit */
    COLUMN_PERCENT, /* from 0 to 100 */
    COLUMN_RATIO,
    COLUMN_COUNT,
    COLUMN_BYTES,
    COLUMN_MEASURE,  /* in the unit that the next COLUMN_DATA holds: see format_measure() */
    COLUMN_CHANGE,   /* the same, with its sign */
    COLUMN_NAME,     /* text that can be shortened */
    COLUMN_PATH,     /* its last part will do */
    COLUMN_CODE,     /* a line of source or an instruction */
    COLUMN_LINE,     /* a line of the file in the column before it */
    COLUMN_SEQUENCE, /* a line number; a jump in it is a gap */
    COLUMN_HEADING,  /* names the group of rows that share it */
    COLUMN_DEPTH,    /* rows are a tree in pre-order, labelled by the next column */
    COLUMN_DATA,     /* for programs only */
};

struct column {
    const char *name; /* the JSON key and CSV header */
    enum column_kind kind;
    const char *title; /* for people; NULL is the name */
};

struct cell {
    enum { CELL_NULL, CELL_INTEGER, CELL_REAL, CELL_TEXT } type;
    uint32_t size; /* of text, which may hold NUL bytes and also ends in one */
    union {
        int64_t integer;
        double real;
        const char *text;
    };
};

struct table {
    VECTOR(struct column) columns;
    VECTOR(struct cell) cells; /* row by row */
    const char *unit;          /* of weights: "samples", "events", "ns", "bytes" */
    const char *text; /* if set, what people see instead of the cells; safe on a terminal */
    struct arena arena;
};

void table_add_columns(struct table *table, const struct column *columns, size_t count);
/* Plain ones, for rows that only programs read. */
void table_add_named_columns(struct table *table, const char *const *names, size_t count);

/* Rounded, and within what any sum of two can hold. */
int64_t whole_number(double value);

/* Each adds the next cell. */
void table_null(struct table *table);
void table_integer(struct table *table, int64_t value);
void table_real(struct table *table, double value);
/* NAN and the infinities give NULL. */
void table_finite(struct table *table, double value);
/* NO_NUMBER gives NULL. */
void table_number(struct table *table, int64_t number);
/* NULL unless the number is above 0. */
void table_positive(struct table *table, int64_t number);
/* For a sum that is kept as a real, so that no input makes it overflow. NAN gives NULL. */
void table_sum(struct table *table, double sum);
/* Bytes a second, for a column of the kind COLUMN_MEASURE. NULL without bytes or time. */
void table_bandwidth(struct table *table, double bytes, double ns);
/* Copies the text. NULL and "" give NULL. */
void table_text(struct table *table, const char *text);
void table_bytes(struct table *table, const char *text, size_t size);
/* As a percentage, to four decimals. NULL if `whole` is 0. */
void table_share(struct table *table, int64_t part, int64_t whole);
/* The same from a fraction of 1. */
void table_percent(struct table *table, double share);

/* The four columns that most views start with, and their cells. */
void table_add_weight_columns(struct table *table);
void table_weights(struct table *table, int64_t self, int64_t total, int64_t whole);

static inline size_t table_rows(const struct table *table)
{
    return table->columns.count ? table->cells.count / table->columns.count : 0;
}

static inline const struct cell *table_cell(const struct table *table, size_t row, size_t column)
{
    return &table->cells.items[row * table->columns.count + column];
}

/* NULL if there is no such column. */
const struct cell *table_named_cell(const struct table *table, size_t row, const char *column);

/* If the weights are in millionths, turns "self" and "total" into the counts that they stand for.
 */
void table_restore_fractions(struct table *table);

/* Keeps the columns. */
void table_clear_rows(struct table *table);
void table_free(struct table *table);
