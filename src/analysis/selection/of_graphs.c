#include "analysis/selection/of_graphs.h"

#include "analysis/graph/branches.h"

static const char *const metrics[] = {"retained", "retained-count", "lost", "lost-count"};

struct branches {
    struct callsites stacks;
    VECTOR(int64_t) weights;
};

static void branches_free(struct branches *branches)
{
    callsites_free(&branches->stacks);
    vector_free(&branches->weights);
}

struct error *graph_metric_of(const struct snapshot *snapshot, const struct filter *filter,
                              const char **metric)
{
    *metric = NULL;
    for (size_t i = 0; filter->metric && i < COUNT_OF(metrics); i++) {
        if (strcmp(filter->metric, metrics[i]) == 0 && !snapshot_metric(snapshot, metrics[i]))
            *metric = metrics[i];
    }
    bool is_usual = !filter->metric && filter->graph;
    if (!filter->metric && snapshot->metrics.count == 0)
        TRY(graph_is_recorded(snapshot, &is_usual));
    if (is_usual)
        *metric = metrics[0];
    if (filter->graph && !*metric)
        return error_usage("--graph needs a heap graph, and the metric retained or lost");
    return NULL;
}

/* A frame that is one function, which is the same for the same name. */
static uint32_t frame_named(struct code *code, const char *name)
{
    bool is_new;
    uint32_t text = intern_text(&code->texts, *name ? name : "[unknown]", &is_new);
    uint32_t id = text - 1;
    if (is_new) {
        vector_push(&code->functions, {.name = text, .is_named = true});
        vector_push(&code->locations, {.function = id});
        vector_push(&code->inlines, id);
        vector_push(&code->frames, {.first = id, .count = 1});
    }
    return id;
}

/* A name right under itself stays one frame. Returns the stack. */
static uint32_t add_stack(struct branches *branches, uint32_t parent, const char *name,
                          int64_t weight)
{
    uint32_t frame = frame_named(&branches->stacks.code, name);
    if (parent != ID_NONE && branches->stacks.frames.items[parent] == frame) {
        branches->weights.items[parent] += weight;
        return parent;
    }
    vector_push(&branches->stacks.parents, parent);
    vector_push(&branches->stacks.frames, frame);
    vector_push(&branches->weights, weight);
    return (uint32_t)branches->weights.count - 1;
}

static struct error *load_branches(const struct chosen_graph *graph, bool wants_held, bool counts,
                                   struct branches *branches)
{
    AUTO_VECTOR branch_list stored = {0};
    TRY(graph_read_branches(graph, &stored));
    AUTO_FREE uint32_t *stacks = mem_alloc(stored.count + 1, sizeof *stacks);
    VECTOR_EACH (branch, &stored) {
        int64_t weight = counts ? branch->objects : branch->size;
        stacks[branch - stored.items] =
            add_stack(branches, branch->parent == ID_NONE ? ID_NONE : stacks[branch->parent],
                      graph_class_name(graph, branch->class),
                      graph_fate_is_held(branch->fate) == wants_held ? weight : 0);
    }
    return NULL;
}

static struct error *weigh(struct snapshot *snapshot, const struct filter *filter,
                           struct report *report, struct metric *metric,
                           struct selection *selection)
{
    AUTO_FREE bool *passes = NULL;
    TRY(filter_callsites(snapshot, filter, report, &passes));
    selection->is_filtered = passes != NULL;
    for (size_t i = 0; i < callsites_count(&snapshot->callsites); i++) {
        int64_t *weight = &selection->weights[i];
        metric->weight += *weight;
        metric->samples += *weight > 0;
        *weight = passes && !passes[i] ? 0 : *weight;
        selection->total += *weight;
        selection->samples += *weight > 0;
    }
    return NULL;
}

struct error *graph_select(struct snapshot *snapshot, const struct filter *filter, const char *name,
                           enum selection_key key, struct report *report,
                           struct selection *selection)
{
    if (key == SELECT_BY_THREAD)
        return error_usage("the objects of a heap graph belong to no thread");
    TRY(graph_check_filter(filter, true));
    bool counts = strchr(name, '-') != NULL, wants_held = name[0] == metrics[0][0];
    struct metric *metric = arena_alloc(&snapshot->arena, sizeof *metric);
    *metric = (struct metric){
        .id = -1, .name = name, .unit = counts ? "objects" : "bytes", .counted = -1};
    selection->metric = metric;
    selection->is_of_graph = true;

    AUTO(chosen_graph_free) struct chosen_graph graph = {0};
    AUTO(branches_free) struct branches branches = {0};
    TRY(graph_choose(snapshot, filter, report, &graph));
    intern_text(&branches.stacks.code.texts, "", NULL);
    if (graph.exists)
        TRY(load_branches(&graph, wants_held, counts, &branches));
    add_stack(&branches, ID_NONE, "[no stack]", 0);
    snapshot_replace_callsites(snapshot, &branches.stacks);
    selection->weights = TAKE(branches.weights.items);
    return weigh(snapshot, filter, report, metric, selection);
}
