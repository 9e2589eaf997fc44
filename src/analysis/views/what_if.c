/* The step time of a job if parts of it were faster, by replaying its dependencies. */
#include "analysis/devices/kernel_names.h"
#include "analysis/devices/replayed.h"
#include "analysis/views/registry.h"
#include "base/quantity.h"
#include "base/text.h"

#include <math.h>

/* The columns of causal_prediction, and the times. */
static void add_data(const struct forecasts *forecasts, double measured_ns, struct table *table)
{
    static const char *const names[] = {
        "selection",       "selection_kind",   "method",           "virtual_speedup",
        "program_speedup", "measured_step_ns", "replayed_step_ns", "step_ns",
    };
    table_add_named_columns(table, names, COUNT_OF(names));
    VECTOR_EACH (forecast, &forecasts->list) {
        for (size_t i = 0; i < forecasts->speedup_count; i++) {
            table_text(table, forecast->selection);
            table_text(table, forecast->kind);
            table_text(table, "replay");
            table_integer(table, forecasts->speedups[i]);
            table_percent(table, forecast_gain(forecasts, forecast, i));
            table_integer(table, llround(measured_ns));
            table_integer(table, llround(forecasts->unchanged_ns));
            table_integer(table, llround(forecast->step_ns[i]));
        }
    }
}

static char *brief_selection(const char *selection)
{
    static const char prefix[] = "kernel=";
    if (!starts_with(selection, prefix))
        return mem_strdup(selection);
    AUTO_FREE char *name = kernel_brief_name(selection + strlen(prefix));
    return mem_printf("%s%s", prefix, name);
}

/* What the user asked for is shown as it was typed. */
static void add_text(const struct forecasts *forecasts, bool is_asked, struct table *table)
{
    table->unit = "ns";
    for (size_t i = 0; i < forecasts->speedup_count; i++) {
        AUTO_FREE char *title = mem_printf("  gain at %d%%", forecasts->speedups[i]);
        vector_push(&table->columns, {"gain", COLUMN_PERCENT, arena_strdup(&table->arena, title)});
        vector_push(&table->columns, {"step", COLUMN_WEIGHT, NULL});
    }
    vector_push(&table->columns, {"selection", COLUMN_NAME, "what is faster"});
    VECTOR_EACH (forecast, &forecasts->list) {
        for (size_t i = 0; i < forecasts->speedup_count; i++) {
            table_percent(table, forecast_gain(forecasts, forecast, i));
            table_integer(table, llround(forecast->step_ns[i]));
        }
        AUTO_FREE char *brief = is_asked ? NULL : brief_selection(forecast->selection);
        table_text(table, brief ? brief : forecast->selection);
    }
}

static struct error *run(struct snapshot *snapshot, const struct request *request,
                         struct report *report)
{
    AUTO(job_graph_free) struct job_graph graph = {0};
    AUTO(forecasts_free) struct forecasts forecasts = {0};
    struct job_outcome measured;
    TRY(replayed_load(snapshot, request, report, &graph, &measured));
    TRY(replayed_forecast(&graph, request, &forecasts));
    report_fact(report, "Replayed", "%s with nothing changed",
                format_duration(forecasts.unchanged_ns).text);
    if (request->wants_data)
        add_data(&forecasts, measured.step_ns, &report->table);
    else
        add_text(&forecasts, request->faster.count > 0, &report->table);
    report_remark(
        report, REMARK_FOOTNOTE,
        "At 50%% a part takes half its time, and at 100%% none; cure=N at 100%% makes rank "
        "N as fast as the others.");
    if (request->faster.count == 0)
        report_remark(report, REMARK_FOOTNOTE,
                      "--faster kernel=PATTERN and the like ask about others, or several at once.");
    return NULL;
}

const struct analysis what_if_analysis = {
    .name = "what-if",
    .summary = "the step time of an accelerated job, replayed with parts of it faster",
    .settings = {"step", "faster", "speedups", "save"},
    .takes_no_filter = true,
    .shows_no_samples = true,
    .run = run,
};
