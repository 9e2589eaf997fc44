#include "analysis/views/registry.h"

#include "analysis/overhead.h"
#include "analysis/selection/of_heaps.h"
#include "analysis/selection/selection.h"
#include "analysis/warnings.h"

/* Each is defined in this folder. */
extern const struct analysis summary_analysis, top_analysis, tree_analysis, callers_analysis,
    source_analysis, asm_analysis, stages_analysis, waits_analysis, slow_analysis, calls_analysis,
    locks_analysis, counters_analysis, heap_analysis, causal_analysis, memory_analysis,
    retained_analysis, why_analysis, dominators_analysis;
extern const struct analysis critical_path_analysis, what_if_analysis, vulkan_analysis;
extern const struct analysis devices_analysis, kernels_analysis, operators_analysis,
    overlap_analysis, idle_analysis;
extern const struct analysis communication_analysis, ranks_analysis, device_memory_analysis;
extern const struct analysis matrix_analysis, openmp_analysis;

const struct analysis *const analyses[] = {
    &summary_analysis,       &top_analysis,     &tree_analysis,          &callers_analysis,
    &source_analysis,        &asm_analysis,     &stages_analysis,        &waits_analysis,
    &slow_analysis,          &calls_analysis,   &locks_analysis,         &counters_analysis,
    &memory_analysis,        &heap_analysis,    &retained_analysis,      &why_analysis,
    &dominators_analysis,    &causal_analysis,  &devices_analysis,       &kernels_analysis,
    &operators_analysis,     &overlap_analysis, &idle_analysis,          &communication_analysis,
    &matrix_analysis,        &ranks_analysis,   &device_memory_analysis, &vulkan_analysis,
    &critical_path_analysis, &what_if_analysis, &openmp_analysis,        NULL,
};

const struct analysis *analysis_find(const char *name)
{
    const struct analysis *const *analysis = analyses;
    while (*analysis && strcmp((*analysis)->name, name) != 0)
        analysis++;
    return *analysis;
}

bool analysis_heeds(const struct analysis *analysis, const char *setting)
{
    for (size_t i = 0; i < COUNT_OF(analysis->settings) && analysis->settings[i]; i++) {
        if (strcmp(analysis->settings[i], setting) == 0)
            return true;
    }
    return false;
}

struct error *analysis_run(const struct analysis *analysis, struct snapshot *snapshot,
                           const struct request *request, struct report *report)
{
    snapshot_restore_callsites(snapshot);
    if (request->filter.labels.count > 0 && !analysis->takes_labels)
        return error_usage("--label does not apply to '%s'", analysis->name);
    if (!analysis->takes_heaps)
        TRY(heap_check_filter(snapshot, &request->filter));
    if (analysis->shows_no_samples)
        TRY(warnings_add_general(snapshot, report));
    else
        TRY(selection_warn(snapshot, &request->filter, report));
    TRY(analysis->run(snapshot, request, report));
    if (!analysis->states_overhead)
        overhead_state(snapshot, REMARK_FOOTNOTE, report);
    if (!analysis->is_immune_to_overhead)
        overhead_warn(snapshot, report);
    table_restore_fractions(&report->table);
    return NULL;
}
