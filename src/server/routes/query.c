/* query: a user's own SQL, on a connection that can only read and that ends with the request. */
#include "analysis/query/query.h"
#include "base/clock.h"
#include "base/quantity.h"
#include "server/report_json.h"
#include "server/routes.h"

enum {
    USUAL_ROWS = 10000,
    MOST_BYTES = 64 << 20, /* of the answer, and of one value */
};

struct results {
    struct json_writer *json;
    int64_t most_rows, rows;
    bool is_open, is_cut;
};

static void end_result(struct results *results)
{
    if (!results->is_open)
        return;
    json_end_array(results->json);
    json_put_boolean(results->json, "is_cut", results->is_cut);
    json_end_object(results->json);
}

static struct error *add_page(void *context, const struct table *page, bool continues)
{
    struct results *results = context;
    if (!continues) {
        end_result(results);
        json_begin_object(results->json, NULL);
        json_put_columns(results->json, page);
        json_begin_array(results->json, "rows");
        results->is_open = true;
        results->rows = 0;
    }
    for (size_t row = 0; row < table_rows(page); row++) {
        results->is_cut =
            results->rows++ == results->most_rows || ftell(results->json->out) > MOST_BYTES;
        if (results->is_cut)
            return error_new("there are enough rows");
        json_put_row(results->json, page, row);
    }
    return NULL;
}

/* Other pragmas change the whole process, as hard_heap_limit and temp_store_directory do. */
static int authorize(void *context, int action, const char *name, const char *argument,
                     const char *database, const char *trigger)
{
    static const char *const harmless[] = {
        "application_id", "foreign_key_list", "function_list", "index_info",
        "index_list",     "index_xinfo",      "page_count",    "page_size",
        "table_info",     "table_list",       "table_xinfo",   "user_version",
    };
    (void)context, (void)argument, (void)database, (void)trigger;
    if (action != SQLITE_PRAGMA)
        return SQLITE_OK;
    for (size_t i = 0; i < COUNT_OF(harmless); i++) {
        if (sqlite3_stricmp(name, harmless[i]) == 0)
            return SQLITE_OK;
    }
    return SQLITE_DENY;
}

static struct error *run(struct call *call, sqlite3 *db, const char *sql, struct results *results)
{
    int64_t limit_ns = call->site->query_time_limit_ns;
    sqlite3_limit(db, SQLITE_LIMIT_LENGTH, MOST_BYTES);
    sqlite3_set_authorizer(db, authorize, NULL);
    call->deadline_ns = clock_now() + limit_ns;
    call_watch(call, db);
    struct error *error = query_run(db, sql, add_page, results);
    if (!error || (!results->is_cut && !call_should_stop(call)))
        return error;
    error_free(error);
    if (results->is_cut)
        return NULL;
    return error_new("the query was stopped at its limit of %s; tare view --sql-timeout raises "
                     "that, and tare query has none",
                     format_duration((double)limit_ns).text);
}

static struct error *answer(struct call *call)
{
    const char *sql = call_text(call, "sql", call->body);
    if (!sql)
        return error_usage("give the SQL as the body of a POST, or as 'sql'");
    if (!call->site->profile)
        return error_new("%s is a benchmark database, not a profile", call->site->name);
    struct results results = {.json = &call->json, .most_rows = USUAL_ROWS};
    TRY(call_integer(call, "limit", 1, INT32_MAX, &results.most_rows));

    AUTO_DATABASE sqlite3 *db = NULL;
    AUTO(report_free) struct report report = {0};
    AUTO(snapshot_close) struct snapshot snapshot = {0};
    TRY(store_pool_connect(call->site->profile, &snapshot));
    TRY(query_open(&snapshot, &db, &report));
    json_begin_array(&call->json, "results");
    TRY(run(call, db, sql, &results));
    end_result(&results);
    json_end_array(&call->json);
    json_put_remarks(&call->json, &report);
    return NULL;
}

const struct route query_route = {
    .path = "query",
    .parameters = {"sql", "limit"},
    .opens_no_profile = true,
    .answer = answer,
};
