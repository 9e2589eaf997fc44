#include "cli/save_forecasts.h"

#include "analysis/devices/replayed.h"
#include "store/output.h"

#include <inttypes.h>

/* "step", or for some of them "steps 4 to 6". */
static char *progress_point(const number_list *steps)
{
    int64_t first = INT64_MAX, last = 0;
    VECTOR_EACH (step, steps) {
        first = LEAST(first, *step);
        last = GREATEST(last, *step);
    }
    return steps->count ? mem_printf("steps %" PRId64 " to %" PRId64, first, last)
                        : mem_strdup("step");
}

struct error *save_forecasts(struct snapshot *snapshot, struct profile_paths paths,
                             const struct request *request)
{
    if (!is_profile_file(paths, snapshot))
        return error_usage("--save needs a profile to write to; make one with tare import");
    AUTO(job_graph_free) struct job_graph graph = {0};
    AUTO(forecasts_free) struct forecasts forecasts = {0};
    AUTO(report_free) struct report said_before = {0};
    struct job_outcome measured;
    TRY(replayed_load(snapshot, request, &said_before, &graph, &measured));
    TRY(replayed_forecast(&graph, request, &forecasts));
    snapshot_close(snapshot);

    AUTO_FREE char *point = progress_point(&request->devices.steps);
    struct output *output;
    TRY(output_reopen(paths.items[0], &output));
    struct error *error = forecasts_save(output_database(output), point, &forecasts);
    return error_first(error, output_close(output));
}
