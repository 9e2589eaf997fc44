/* overhead: what recording cost, by part. */
#include "analysis/overhead.h"
#include "server/report_json.h"
#include "server/routes.h"

static struct error *answer(struct call *call)
{
    AUTO(report_free) struct report report = {0};
    overhead_itemize(call->snapshot, &report);
    json_put_report(&call->json, &report);
    return NULL;
}

static struct error *wish(struct call *call, wish_list *wishes)
{
    if (call->snapshot->stats[STAT_OVERHEAD_NS] > 0)
        wish_add(wishes, "overhead");
    return NULL;
}

const struct route overhead_route = {
    .path = "overhead",
    .answer = answer,
    .wish = wish,
    .wished = "views of overhead",
};
