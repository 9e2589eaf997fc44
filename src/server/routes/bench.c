/* bench/history and bench/ladders: what a benchmark database holds. */
#include "bench/history/ladders.h"
#include "bench/history/rows.h"
#include "server/report_json.h"
#include "server/routes.h"

static struct error *read_metric(const struct call *call, enum bench_metric *metric)
{
    const char *name = call_text(call, "metric", bench_metric_names[BENCH_WALL_TIME].name);
    for (*metric = 0; *metric < BENCH_METRIC_COUNT; ++*metric) {
        if (strcmp(bench_metric_names[*metric].name, name) == 0)
            return NULL;
    }
    return error_usage("'%s' is no metric of benchmarks", name);
}

static struct error *read_grouping(const struct call *call, enum history_grouping *grouping)
{
    const char *name = call_text(call, "by", history_grouping_names[GROUP_BY_REVISION]);
    for (*grouping = 0; history_grouping_names[*grouping]; ++*grouping) {
        if (strcmp(history_grouping_names[*grouping], name) == 0)
            return NULL;
    }
    return error_usage("'by' takes revision, tag or sitting, not '%s'", name);
}

static struct error *answer(struct call *call)
{
    const double usual_drift = -1;
    bool wants_ladders = strcmp(call->operand, "ladders") == 0;
    if (!wants_ladders && strcmp(call->operand, "history") != 0)
        return error_usage("unknown list '%s'", call->operand);
    if (!call->site->benchmarks)
        return error_new("%s is a profile, not a benchmark database", call->site->name);
    struct history_request request = {.modes = BENCH_ALL_MODES};
    enum history_grouping grouping;
    TRY(read_metric(call, &request.metric));
    TRY(read_grouping(call, &grouping));

    AUTO(address_free) struct address address = {0};
    AUTO_DISCONNECT struct bench_db *database = NULL;
    AUTO(history_free) struct history history = {0};
    AUTO(report_free) struct report report = {0};
    TRY(address_parse(call->site->benchmarks, &address));
    TRY(bench_db_open(&address, BENCH_DB_READ, &database));
    TRY(history_load(database, &request, &history));
    if (wants_ladders)
        TRY(history_add_ladders(database, &history, &report));
    else
        history_add_rows(&history, grouping, usual_drift, 0, false, &report);
    json_put_report(&call->json, &report);
    return NULL;
}

static struct error *wish(struct call *call, wish_list *wishes)
{
    for (enum bench_metric metric = 0; call->site->benchmarks && metric < BENCH_METRIC_COUNT;
         metric++) {
        const char *name = bench_metric_names[metric].name;
        wish_add(wishes, "bench/history?metric=%s&by=revision", name);
        wish_add(wishes, "bench/ladders?metric=%s", name);
    }
    return NULL;
}

const struct route bench_route = {
    .path = "bench/",
    .parameters = {"metric", "by"},
    .opens_no_profile = true,
    .answer = answer,
    .wish = wish,
    .wished = "views of benchmarks",
};
