/* profile: what there is to show. The page asks for it first. */
#include "derive/resources.h"
#include "server/contents.h"
#include "server/report_json.h"
#include "server/resources.h"
#include "server/routes.h"

#include <inttypes.h>

struct extent {
    int64_t start_ns, duration_ns;
    bool is_unfinished;
};

static struct error *load_extent(sqlite3 *db, const struct contents *contents,
                                 struct extent *extent)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    bool has_row;
    TRY(sql_prepare(db, server_extent_sql, &row));
    TRY(sql_step(row, &has_row));
    extent->duration_ns = sqlite3_column_int64(row, 0);
    extent->is_unfinished = sqlite3_column_int(row, 1);
    /* Without any times, the search for the start would read every sample in vain. */
    bool has_times =
        sqlite3_column_type(row, 2) != SQLITE_NULL || contents_have(contents, "timed-samples");
    return has_times ? sql_integer(db, derive_start_time_sql, &extent->start_ns) : NULL;
}

static void put_contents(struct json_writer *json, const struct site *site,
                         const struct contents *contents)
{
    json_begin_array(json, "has");
    if (site->profile)
        json_put_string(json, NULL, "profile");
    if (site->base)
        json_put_string(json, NULL, "base");
    if (site->benchmarks)
        json_put_string(json, NULL, "benchmarks");
    VECTOR_EACH (kind, &contents->kinds)
        json_put_string(json, NULL, *kind);
    json_end_array(json);

    json_begin_array(json, "metrics");
    VECTOR_EACH (metric, &contents->metrics) {
        json_begin_object(json, NULL);
        json_put_string(json, "name", metric->name);
        json_put_string(json, "unit", metric->unit);
        json_end_object(json);
    }
    json_end_array(json);
}

static struct error *answer(struct call *call)
{
    const struct site *site = call->site;
    AUTO(contents_free) struct contents contents = {0};
    struct extent extent = {0};
    int64_t version = 0;
    if (site->profile) {
        version = store_pool_version(site->profile);
        TRY(store_pool_borrow(site->profile, &call->snapshot));
        TRY(contents_load(call->snapshot, &contents));
        TRY(load_extent(call->snapshot->db, &contents, &extent));
    }
    struct json_writer *json = &call->json;
    AUTO_FREE char *start = mem_printf("%" PRId64, extent.start_ns);
    json_put_string(json, "name", site->name);
    if (site->base)
        json_put_string(json, "base_name", site->base_name);
    json_put_string(json, "tare", TARE_VERSION);
    json_put_integer(json, "version", version);
    json_put_boolean(json, "is_unfinished", extent.is_unfinished);
    json_put_boolean(json, "is_live", extent.is_unfinished && store_pool_is_written(site->profile));
    json_put_integer(json, "lost_events",
                     site->profile ? call->snapshot->stats[STAT_LOST_EVENTS] : 0);
    json_put_string(json, "start_ns", start);
    json_put_integer(json, "duration_ns", extent.duration_ns);
    put_contents(json, site, &contents);
    return NULL;
}

static struct error *wish(struct call *call, wish_list *wishes)
{
    (void)call;
    wish_add(wishes, "profile");
    return NULL;
}

const struct route profile_route = {
    .path = "profile",
    .opens_no_profile = true,
    .answer = answer,
    .wish = wish,
    .wished = "descriptions of the profile",
};
