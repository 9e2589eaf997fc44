/* The statements that write batches, prepared once and run with a row of values. Internal to the
 * store. */
#pragma once

#include "store/batch.h"
#include "store/sql.h"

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
    ADD_CALLSITE,
    ADD_SAMPLE,
    ADD_TO_CALLSITE_TOTAL,
    ADD_TO_THREAD_TOTAL,
    STATEMENT_COUNT,
};

struct statements {
    sqlite3 *db;
    sqlite3_stmt *prepared[STATEMENT_COUNT];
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
void statements_free(struct statements *statements);

#define RUN_STATEMENT(statements, id, ...)                                                         \
    statements_run(statements, id, (const struct value[]){__VA_ARGS__},                            \
                   COUNT_OF(((const struct value[]){__VA_ARGS__})))
