#include "export/export.h"

#include "analysis/selection/of_heaps.h"
#include "analysis/selection/selection.h"

/* Each is defined in the folder of its name or its family. */
extern const struct exporter folded_exporter, annotated_exporter, svg_exporter, coz_exporter,
    coz_jsonl_exporter, rocprofsys_exporter;
extern const struct exporter perfetto_exporter, chrome_exporter, pprof_exporter,
    speedscope_exporter;
extern const struct exporter ascend_exporter;

const struct exporter *const exporters[] = {
    &folded_exporter,     &annotated_exporter, &svg_exporter,        &pprof_exporter,
    &speedscope_exporter, &perfetto_exporter,  &chrome_exporter,     &ascend_exporter,
    &coz_exporter,        &coz_jsonl_exporter, &rocprofsys_exporter, NULL,
};

struct error *export_run(const struct exporter *exporter, struct snapshot *snapshot,
                         const struct filter *filter, struct report *report, FILE *out)
{
    AUTO(selection_free) struct selection selection = {0};
    TRY(selection_warn(snapshot, filter, report));
    if (exporter->is_trace && filter->labels.count > 0)
        return error_usage("--label does not apply to '%s'", exporter->name);
    if (exporter->takes_no_filter || exporter->is_trace)
        return exporter->write(&(struct export_job){snapshot, NULL, report, out, filter});
    TRY(heap_check_filter(snapshot, filter));
    TRY(selection_make(snapshot, filter, SELECT_BY_CALLSITE, report, &selection));
    selection_describe(&selection, report);
    return exporter->write(&(struct export_job){snapshot, &selection, report, out, filter});
}

void export_put_warnings(const struct export_job *job, struct json_writer *json)
{
    size_t count = 0;
    VECTOR_EACH (remark, &job->report->remarks) {
        if (remark->kind != REMARK_WARNING)
            continue;
        if (count++ == 0)
            json_begin_array(json, "warnings");
        json_put_string(json, NULL, remark->text);
    }
    if (count > 0)
        json_end_array(json);
}
