/* stages: the rows of `tare report stages --json`, with what is behind their spreads. */
#include "server/contents.h"
#include "server/report_json.h"
#include "server/resources.h"
#include "server/routes.h"
#include "server/sql_json.h"

static struct error *answer(struct call *call)
{
    sqlite3 *db = call->snapshot->db;
    AUTO(request_free) struct request request = request_new();
    AUTO(report_free) struct report report = {0};
    TRY(analysis_find("stages")->run(call->snapshot, &request, &report));
    json_put_table(&call->json, &report.table);
    json_put_remarks(&call->json, &report);
    TRY(json_put_query(&call->json, "runs", db, server_stage_runs_sql));
    TRY(json_put_query(&call->json, "workers", db, server_stage_workers_sql));
    return json_put_query(&call->json, "buckets", db, server_stage_buckets_sql);
}

/* For the panels of stages and of waits. */
static struct error *wish(struct call *call, wish_list *wishes)
{
    AUTO(contents_free) struct contents contents = {0};
    TRY(contents_load(call->snapshot, &contents));
    if (contents_have(&contents, "stages"))
        wish_add(wishes, "stages");
    if (contents_have(&contents, "stages") && contents_have(&contents, "waits"))
        wish_add(wishes, "report/slow?limit=10");
    if (contents_have(&contents, "waits"))
        wish_add(wishes, "report/waits?limit=50");
    if (contents_have(&contents, "locks"))
        wish_add(wishes, "report/locks");
    if (contents_have(&contents, "calls"))
        wish_add(wishes, "report/calls?limit=500");
    return NULL;
}

const struct route stages_route = {
    .path = "stages",
    .answer = answer,
    .wish = wish,
    .wished = "views of stages and waits",
};
