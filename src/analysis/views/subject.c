#include "analysis/views/subject.h"

struct error *subject_find(struct snapshot *snapshot, const struct request *request,
                           struct report *report, struct subject *subject)
{
    const struct code *code = &snapshot->callsites.code;
    struct selection *selection = &subject->selection;
    TRY(selection_make(snapshot, &request->filter, SELECT_BY_CALLSITE, report, selection));
    selection_describe(selection, report);
    if (selection->samples == 0)
        return NULL;
    TRY(code_find_function(code, request->function, &subject->marks));

    AUTO(grouping_free) struct grouping grouping = grouping_by_function(code);
    for (size_t i = 0; i < code->locations.count; i++)
        grouping.groups[i] = subject->marks[grouping.groups[i]] ? 0 : ID_NONE;
    grouping.count = 1;
    AUTO_FREE struct tally *tally =
        tally_groups(&snapshot->callsites, selection->weights, &grouping);
    subject->tally = *tally;
    if (!tally->is_reached) {
        report_remark(report, REMARK_OMISSION, "None of the selected samples is in '%s'.",
                      request->function);
        return NULL;
    }
    report_fact(report, "Function", "%s", request->function);
    report_fact(report, "Share", "%s self, %s total, of %s %s",
                format_percent(percent_of(tally->self, selection->total)).text,
                format_percent(percent_of(tally->total, selection->total)).text,
                format_weight(selection->metric->unit, selection->total).text,
                metric_noun(selection->metric));
    return NULL;
}

void subject_free(struct subject *subject)
{
    selection_free(&subject->selection);
    free(subject->marks);
}
