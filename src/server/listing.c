#include "server/listing.h"

#include "analysis/query/query.h"
#include "derive/resources.h"
#include "server/report_json.h"

static struct error *bind_parameters(struct call *call, sqlite3_stmt *statement)
{
    for (int i = 1; i <= sqlite3_bind_parameter_count(statement); i++) {
        const char *name = sqlite3_bind_parameter_name(statement, i) + 1;
        int64_t value = 0;
        if (strcmp(name, "start") == 0)
            TRY(sql_integer(call->snapshot->db, derive_start_time_sql, &value));
        else if (call_text(call, name, NULL))
            TRY(call_integer(call, name, 0, INT64_MAX, &value));
        else
            continue;
        sqlite3_bind_int64(statement, i, value);
    }
    return NULL;
}

struct error *listing_read(struct call *call, const struct listing *listing, struct table *table)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(call->snapshot->db, listing->sql, &row));
    TRY(bind_parameters(call, row));
    table_add_columns(table, listing->columns, (size_t)sqlite3_column_count(row));
    while (sql_next_row(row, &error))
        query_add_row(table, row);
    return error;
}

struct error *listing_answer(struct call *call, const struct listing *listings, size_t count)
{
    for (const struct listing *listing = listings; listing < listings + count; listing++) {
        if (strcmp(listing->name, call->operand) != 0)
            continue;
        AUTO(table_free) struct table table = {0};
        TRY(listing_read(call, listing, &table));
        json_put_table(&call->json, &table);
        return NULL;
    }
    return error_usage("unknown list '%s'", call->operand);
}
