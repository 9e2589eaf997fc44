#include "server/flame_wishes.h"

#include "analysis/flame_view/functions.h"
#include "analysis/views/registry.h"
#include "server/contents.h"
#include "server/flame_names.h"

/* By self, and as many again by total. */
enum { HOTTEST_FUNCTIONS = 15 };

static void wish_for_metric(const char *name, const char *comparing, wish_list *wishes)
{
    AUTO_FREE char *metric = url_encode(name);
    wish_add(wishes, "flame?metric=%s%s", metric, comparing);
    wish_add(wishes, "flame/functions?metric=%s%s", metric, comparing);
    wish_add(wishes, "flame?metric=%s%s&up=1", metric, comparing);
}

static void wish_for_function(const char *metric_name, const char *name, wish_list *wishes)
{
    AUTO_FREE char *metric = url_encode(metric_name);
    AUTO_FREE char *handle = flame_function_handle(name), *function = url_encode(handle);
    wish_add(wishes, "flame/source?metric=%s&function=%s", metric, function);
    wish_add(wishes, "flame?metric=%s&function=%s", metric, function);
    wish_add(wishes, "flame?metric=%s&function=%s&up=1", metric, function);
}

/* The overview's findings lead to these. */
static struct error *wish_for_heap_sites(struct snapshot *snapshot, wish_list *wishes)
{
    AUTO(request_free) struct request request = request_new();
    AUTO(report_free) struct report report = {0};
    TRY(analysis_run(analysis_find("heap"), snapshot, &request, &report));
    VECTOR_EACH (remark, &report.remarks) {
        if (remark->topic && remark->subject)
            wish_for_function(remark->topic, remark->subject, wishes);
    }
    return NULL;
}

static struct error *wish_for_functions(struct snapshot *snapshot, const char *name,
                                        wish_list *wishes)
{
    AUTO(flame_tree_free) struct flame_tree tree = {0};
    AUTO(flame_functions_free) struct flame_functions hottest = {0};
    TRY(flame_tree_build(snapshot, &(struct filter){.metric = name}, &tree));
    flame_functions_find(&tree, NULL, HOTTEST_FUNCTIONS, &hottest);
    VECTOR_EACH (row, &hottest.rows)
        wish_for_function(name, row->name, wishes);
    return NULL;
}

struct error *flame_wish(struct call *call, wish_list *wishes)
{
    AUTO(contents_free) struct contents contents = {0};
    TRY(contents_load(call->snapshot, &contents));
    VECTOR_EACH (metric, &contents.metrics) {
        wish_for_metric(metric->name, "", wishes);
        if (call->site->base)
            wish_for_metric(metric->name, "&compare=1", wishes);
    }
    /* A report that fails is no reason to write no page. */
    if (contents_have(&contents, "heap"))
        error_free(wish_for_heap_sites(call->snapshot, wishes));
    VECTOR_EACH (metric, &contents.metrics) {
        if (metric == contents.metrics.items || strcmp(metric->name, "off-cpu") == 0)
            TRY(wish_for_functions(call->snapshot, metric->name, wishes));
    }
    return NULL;
}
