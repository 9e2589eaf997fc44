#include "analysis/selection/of_wall.h"

#include "analysis/wall.h"

bool wall_selects(const struct snapshot *snapshot, const struct filter *filter)
{
    if (!filter->metric)
        return false;
    bool is_stored = snapshot_metric(snapshot, filter->metric) != NULL;
    if (strcmp(filter->metric, "off-cpu") == 0)
        return !is_stored || filter->has_range;
    return strcmp(filter->metric, "wall") == 0 && !is_stored;
}

struct error *wall_select(struct snapshot *snapshot, const struct filter *filter,
                          enum selection_key key, struct report *report,
                          struct selection *selection)
{
    AUTO(wall_free) struct wall wall = {0};
    TRY(wall_load_lives(snapshot, filter, &wall));
    wall_add_lives(snapshot, filter, &wall);
    TRY(wall_split(snapshot, filter, false, report, &wall));

    selection->metric = snapshot_metric(snapshot, filter->metric);
    bool only_waits = selection->metric != NULL;
    if (!only_waits) {
        struct metric *metric = arena_alloc(&snapshot->arena, sizeof *metric);
        *metric = (struct metric){.id = -1,
                                  .name = "wall",
                                  .unit = "ns",
                                  .counted = -1,
                                  .weight = wall.whole_ns,
                                  .samples = snapshot_metric(snapshot, "off-cpu")->samples};
        selection->metric = metric;
    }
    selection->is_filtered = wall.is_filtered;
    bool by_thread = key == SELECT_BY_THREAD;
    selection->weights =
        mem_alloc(by_thread ? snapshot->threads.count : callsites_count(&snapshot->callsites),
                  sizeof *selection->weights);
    VECTOR_EACH (share, &wall.shares) {
        if (only_waits && share->state == WALL_CPU)
            continue;
        uint32_t thread = wall.windows.items[share->window].thread;
        selection->weights[by_thread ? thread : share->callsite] += share->ns;
        selection->total += share->ns;
        selection->samples++;
    }
    return NULL;
}
