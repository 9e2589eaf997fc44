#include "derive/replay/scenario.h"

#include "base/pattern.h"
#include "derive/replay/cure.h"

#include <ctype.h>
#include <inttypes.h>

const char *const subject_kind_names[SUBJECT_KINDS] = {
    [SUBJECT_KERNEL] = "kernel", [SUBJECT_OPERATOR] = "operator",
    [SUBJECT_COPY] = "copy",     [SUBJECT_COMMUNICATION] = "communication",
    [SUBJECT_HOST] = "host",     [SUBJECT_RANK] = "rank",
    [SUBJECT_CURE] = "cure",
};

static bool is_about_a_rank(enum subject_kind kind)
{
    return kind == SUBJECT_RANK || kind == SUBJECT_CURE;
}

struct error *subject_parse(const char *text, struct subject *subject)
{
    size_t size = strcspn(text, "=");
    enum subject_kind kind = SUBJECT_KERNEL;
    while (kind < SUBJECT_KINDS && (strlen(subject_kind_names[kind]) != size ||
                                    strncmp(subject_kind_names[kind], text, size) != 0))
        kind++;
    if (kind == SUBJECT_KINDS)
        return error_usage(
            "--faster takes kernel, operator, copy, communication or host, each with "
            "or without =NAME, or rank=N or cure=N, and not '%s'",
            text);
    const char *which = text[size] ? text + size + 1 : NULL;
    *subject = (struct subject){.kind = kind, .name = which};
    if (!is_about_a_rank(kind))
        return NULL;
    char *end = NULL;
    subject->name = NULL;
    if (which && isdigit((unsigned char)*which))
        subject->rank = strtoll(which, &end, 10);
    return end && !*end ? NULL
                        : error_usage("--faster %s takes the number of a rank, as in %s=3",
                                      subject_kind_names[kind], subject_kind_names[kind]);
}

char *subject_text(const struct subject *subject)
{
    const char *kind = subject_kind_names[subject->kind];
    if (is_about_a_rank(subject->kind))
        return mem_printf("%s=%" PRId64, kind, subject->rank);
    return subject->name ? mem_printf("%s=%s", kind, subject->name) : mem_strdup(kind);
}

struct scenario scenario_new(const struct job_graph *graph)
{
    struct scenario scenario = {graph, mem_alloc(graph->edges.count, sizeof(int64_t))};
    for (size_t i = 0; i < graph->edges.count; i++)
        scenario.goals[i] = graph->edges.items[i].lag;
    return scenario;
}

void scenario_free(struct scenario *scenario)
{
    free(TAKE(scenario->goals));
}

static bool covers(enum subject_kind subject, uint32_t activity)
{
    switch (subject) {
    case SUBJECT_KERNEL:
        return activity == ACTIVITY_KERNEL;
    case SUBJECT_COPY:
        return activity == ACTIVITY_MEMORY;
    case SUBJECT_COMMUNICATION:
        return activity == ACTIVITY_COMMUNICATION;
    case SUBJECT_HOST:
        return activity <= ACTIVITY_RUNTIME;
    default:
        return activity <= ACTIVITY_MEMORY;
    }
}

/* By activity, for the caller to free. */
static bool *choose_activities(const struct job_graph *graph, const struct subject *subject,
                               const struct pattern *pattern)
{
    AUTO_FREE bool *names = mem_alloc(graph->names.keys.count, sizeof *names);
    for (uint32_t i = 0; i < graph->names.keys.count; i++) {
        const char *name = job_graph_name(graph, i);
        names[i] = !subject->name || (subject->is_exact ? strcmp(name, subject->name) == 0
                                                        : pattern_matches(pattern, name));
    }
    AUTO_FREE bool *scopes = mem_alloc(graph->scopes.count, sizeof *scopes);
    for (size_t i = 0; i < graph->scopes.count; i++) {
        const struct scope *scope = &graph->scopes.items[i];
        scopes[i] = names[scope->name] || (scope->parent != NO_ID && scopes[scope->parent]);
    }
    bool *chosen = mem_alloc(graph->activities.count, sizeof *chosen);
    for (size_t i = 0; i < graph->activities.count; i++) {
        const struct activity *activity = &graph->activities.items[i];
        bool is_inside = activity->scope != NO_ID && scopes[activity->scope];
        bool is_named = !subject->name || (activity->name != NO_ID && names[activity->name]);
        if (subject->kind == SUBJECT_OPERATOR)
            is_named = is_inside;
        else if (subject->kind == SUBJECT_HOST)
            is_named |= is_inside;
        chosen[i] = is_named && covers(subject->kind, activity->kind);
    }
    return chosen;
}

static bool is_rank(const struct job_graph *graph, uint32_t place, int64_t number)
{
    return graph->ranks.items[place].number == number && graph->ranks.items[place].has_work;
}

/* A rank has several sources if its profiler ran several times. */
static struct error *add_rank(struct scenario *scenario, const struct subject *subject)
{
    const struct job_graph *graph = scenario->graph;
    bool found = false;
    for (uint32_t place = 0; place < graph->ranks.count; place++) {
        if (!is_rank(graph, place, subject->rank))
            continue;
        found = true;
        if (subject->kind == SUBJECT_CURE)
            TRY(cure_rank(graph, place, scenario->goals));
    }
    if (!found)
        return error_new("the profile has no work of rank %" PRId64 " to replay", subject->rank);
    for (size_t i = 0; subject->kind == SUBJECT_RANK && i < graph->edges.count; i++) {
        const struct edge *edge = &graph->edges.items[i];
        if (is_rank(graph, graph->nodes.items[edge->to].rank, subject->rank) &&
            covers(subject->kind, edge_activity(graph, edge)->kind))
            scenario->goals[i] = LEAST(edge->lag, 0);
    }
    return NULL;
}

struct error *scenario_add(struct scenario *scenario, const struct subject *subject)
{
    const struct job_graph *graph = scenario->graph;
    if (is_about_a_rank(subject->kind))
        return add_rank(scenario, subject);

    AUTO(pattern_free) struct pattern pattern = {0};
    if (subject->name && !subject->is_exact)
        pattern_compile(&pattern, subject->name);
    AUTO_FREE bool *chosen = choose_activities(graph, subject, &pattern);
    bool found = false;
    for (size_t i = 0; i < graph->edges.count; i++) {
        const struct edge *edge = &graph->edges.items[i];
        if (chosen[edge->activity]) {
            scenario->goals[i] = LEAST(edge->lag, 0);
            found = true;
        }
    }
    if (found)
        return NULL;
    TRY(pattern_fault(&pattern, "a name"));
    AUTO_FREE char *text = subject_text(subject);
    return error_new("nothing that is replayed matches '%s'", text);
}
