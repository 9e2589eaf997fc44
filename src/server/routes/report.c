/* report/VIEW: what `tare report VIEW` prints. */
#include "server/contents.h"
#include "server/report_json.h"
#include "server/routes.h"

static struct error *answer(struct call *call)
{
    const struct analysis *view = analysis_find(call->operand);
    if (!view)
        return error_usage("unknown view '%s'", call->operand);
    if (analysis_heeds(view, "search"))
        return error_usage(
            "the view '%s' reads files that the profile names, so it is for the command line only",
            view->name);
    /* Source files may be edited meanwhile. */
    call->is_lasting &= !analysis_heeds(view, "source-map");
    AUTO(request_free) struct request request = request_new();
    request.wants_data = call_flag(call, "data");
    if (request.wants_data)
        request.limit = 0;
    request.function = call_text(call, "name", NULL);
    if (request.function && !view->operand)
        return error_usage("the view '%s' takes no 'name'", view->name);
    if (!request.function && view->operand && view->operand[0] != '[')
        return error_usage("the view '%s' needs 'name'", view->name);
    TRY(call_read_request(call, view, &request));

    AUTO(report_free) struct report report = {0};
    TRY(analysis_run(view, call->snapshot, &request, &report));
    json_put_report(&call->json, &report);
    return NULL;
}

/* What the panels Overview and Counters ask for. */
static const struct {
    const char *kind, *request;
} wanted[] = {
    {"devices", "devices?data=1"},
    {"operators", "operators?limit=1"},
    {"causal", "causal"},
    {"waits", "waits"},
    {"locks", "locks"},
    {"calls", "calls"},
    {"stages", "stages?data=1"},
    {"heap", "heap"},
    {"retained", "retained"},
    {"counters", "counters"},
};

static struct error *wish(struct call *call, wish_list *wishes)
{
    AUTO(contents_free) struct contents contents = {0};
    TRY(contents_load(call->snapshot, &contents));
    wish_add(wishes, "report/summary");
    if (contents.metrics.count > 0)
        wish_add(wishes, "report/tree?threshold=10");
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        if (contents_have(&contents, wanted[i].kind))
            wish_add(wishes, "report/%s", wanted[i].request);
    }
    return NULL;
}

const struct route report_route = {
    .path = "report/",
    .parameters = {"name", "data"},
    .takes_options = true,
    .is_kept = true,
    .answer = answer,
    .wish = wish,
    .wished = "reports of the overview",
};
