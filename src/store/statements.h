/* The statements that write batches, prepared once and run with a row of values. Internal to the
 * store. */
#pragma once

#include "store/feed.h"

enum statement_id {
    PUT_SOURCE,
    PUT_STAT,
    PUT_METADATA,
    PUT_NOTE,
    PUT_METRIC,
    PUT_PROCESS,
    PUT_THREAD,
    ADD_CLOCK,
    ADD_STRING,
    ADD_MAPPING,
    ADD_FRAME,
    ADD_SYMBOL,
    NAME_FRAME,
    /* From here on the values are numbers, and rows wait to be written together. */
    FIRST_FED_STATEMENT,
    ADD_CALLSITE = FIRST_FED_STATEMENT,
    ADD_SAMPLE,
    ADD_TO_CALLSITE_TOTAL,
    ADD_TO_THREAD_TOTAL,
    STATEMENT_COUNT,
};

struct statements {
    sqlite3 *db;
    sqlite3_stmt *prepared[STATEMENT_COUNT];
    struct feed feeds[STATEMENT_COUNT];
};

/* Text if there is any, else the number; NO_NUMBER is NULL. */
struct value {
    const char *text;
    int64_t number;
};

static inline struct value number_value(int64_t number)
{
    return (struct value){NULL, number};
}

static inline struct value text_value(const char *text)
{
    return (struct value){text, NO_NUMBER};
}

static inline struct value id_value(uint32_t id)
{
    return number_value(id == NO_ID ? NO_NUMBER : id);
}

MUST_CHECK struct error *statements_run(struct statements *statements, enum statement_id id,
                                        const struct value *values, size_t count);
/* Writes the rows that wait. */
MUST_CHECK struct error *statements_flush(struct statements *statements);
void statements_free(struct statements *statements);

#define RUN_STATEMENT(statements, id, ...)                                                         \
    statements_run(statements, id, (const struct value[]){__VA_ARGS__},                            \
                   COUNT_OF(((const struct value[]){__VA_ARGS__})))
