#include "export/export.h"

#include "analysis/warnings.h"

/* Each is defined in the folder of its name. */
extern const struct exporter folded_exporter, svg_exporter;

const struct exporter *const exporters[] = {&folded_exporter, &svg_exporter, NULL};

struct error *export_run(const struct exporter *exporter, struct snapshot *snapshot,
                         const struct filter *filter, struct report *report, FILE *out)
{
    AUTO(selection_free) struct selection selection = {0};
    TRY(warnings_add(snapshot, report));
    TRY(selection_make(snapshot, filter, SELECT_BY_CALLSITE, report, &selection));
    selection_describe(&selection, report);
    return exporter->write(&(struct export_job){snapshot, &selection, report, out});
}
