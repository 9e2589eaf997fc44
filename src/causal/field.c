#include "causal/field.h"

#include "base/interner.h"

#include <math.h>
#include <string.h>

/* Code that runs in bursts should not drop out between them. */
#define ACTIVE_NS 3e8
/* How far back the load looks. */
#define LOAD_MEMORY_NS 5e8
#define LEAST_LOAD 0.015

/* For a load to be believed. */
enum { FEWEST_TICKS = 12 };

void field_free(struct field *field)
{
    vector_free(&field->by_label);
    arena_free(&field->arena);
}

static struct usage read_usage(const struct field *field, uint32_t label)
{
    const struct annex *annex = field->survey->annex;
    int64_t cpu_ns =
        annex_time(annex, label, WIRE_WORKING) + annex_time(annex, label, WIRE_SPINNING);
    return (struct usage){cpu_ns, annex_time(annex, label, WIRE_WAITING)};
}

static void add_new_labels(struct field *field)
{
    const struct wire_causal *shared = field->survey->annex->shared;
    size_t count = 0;
    if (!field->options->by_stage)
        count = labeller_candidate_count(field->survey->labeller);
    while (field->options->by_stage && count < WIRE_STAGES &&
           shared->stages[count].state == WIRE_TITLE_READY)
        count++;
    count = LEAST(count + 1, (size_t)WIRE_LABELS);
    if (count > field->by_label.count)
        vector_resize(&field->by_label, count);
}

static void name_stage(struct field *field, struct candidate *candidate, uint32_t label)
{
    const struct labeller_options *code = &field->options->code;
    char name[WIRE_TITLE_BYTES] = "";
    uint32_t kind;
    annex_read_title(&field->survey->annex->shared->stages[label - 1], &kind, name);
    candidate->selection = (struct causal_selection){
        .name = arena_strdup(&field->arena, name), .kind = SELECTION_STAGE, .with_callees = true};
    candidate->is_wanted = code->only_count == 0;
    for (size_t i = 0; i < code->only_count; i++)
        candidate->is_wanted |= strcmp(code->only[i], name) == 0;
}

static void name_code(struct field *field, struct candidate *candidate, uint32_t label)
{
    const struct code_candidate *code = labeller_candidate(field->survey->labeller, label);
    bool mostly_waits = candidate->usage.wait_ns > candidate->usage.cpu_ns;
    enum selection_kind kind = code->is_line ? SELECTION_LINE : SELECTION_FUNCTION;
    candidate->is_wanted = true;
    candidate->selection =
        (struct causal_selection){.name = code->name,
                                  .kind = mostly_waits ? SELECTION_WAIT : kind,
                                  .with_callees = field->options->code.only_count > 0,
                                  .symbol_address = code->symbol_address,
                                  .place = {.address = code->address,
                                            .func = code->mangled_name,
                                            .dfunc = code->function,
                                            .file = code->file,
                                            .line = code->line}};
}

void field_start(struct field *field)
{
    add_new_labels(field);
    for (uint32_t label = 0; label < field->by_label.count; label++)
        field->by_label.items[label] =
            (struct candidate){.usage_at_start = read_usage(field, label)};
    field->watched_ns = 0;
}

static bool is_active_at(const struct candidate *candidate, double watched_ns)
{
    return candidate->last_seen_ns > 0 && watched_ns - candidate->last_seen_ns < ACTIVE_NS;
}

static bool has_run_lately(const struct field *field, const struct candidate *candidate)
{
    return is_active_at(candidate, field->watched_ns);
}

static void update(struct field *field, uint32_t label, double undilated_ns)
{
    struct candidate *candidate = &field->by_label.items[label];
    struct usage before = candidate->usage, now = read_usage(field, label);
    candidate->usage = (struct usage){now.cpu_ns - candidate->usage_at_start.cpu_ns,
                                      now.wait_ns - candidate->usage_at_start.wait_ns};
    int64_t spent =
        candidate->usage.cpu_ns - before.cpu_ns + candidate->usage.wait_ns - before.wait_ns;
    double load = (double)spent / fmax(undilated_ns, 1);
    bool was_active = is_active_at(candidate, field->watched_ns - undilated_ns);
    double memory_ns = was_active ? fmin(candidate->present_ns, LOAD_MEMORY_NS) : 0;
    candidate->load += (load - candidate->load) * undilated_ns / fmax(undilated_ns + memory_ns, 1);
    if (spent > 0)
        candidate->last_seen_ns = field->watched_ns;
    if (has_run_lately(field, candidate))
        candidate->present_ns += undilated_ns;
    if (label == 0 || spent <= 0 || candidate->selection.name)
        return;
    if (field->options->by_stage)
        name_stage(field, candidate, label);
    else
        name_code(field, candidate, label);
}

void field_update(struct field *field, double undilated_ns)
{
    add_new_labels(field);
    field->watched_ns += undilated_ns;
    for (uint32_t label = 0; label < field->by_label.count; label++)
        update(field, label, undilated_ns);
}

bool candidate_is_eligible(const struct field *field, const struct candidate *candidate)
{
    int64_t ticks =
        (candidate->usage.cpu_ns + candidate->usage.wait_ns) / field->options->period_ns;
    bool matters = candidate->load >= LEAST_LOAD && ticks >= FEWEST_TICKS;
    return candidate->is_wanted && has_run_lately(field, candidate) &&
           (matters || field->options->code.only_count > 0);
}

bool field_has_eligible(const struct field *field)
{
    VECTOR_EACH (candidate, &field->by_label) {
        if (candidate_is_eligible(field, candidate))
            return true;
    }
    return false;
}

double candidate_presence(const struct field *field, const struct candidate *candidate)
{
    return field->watched_ns > 0 ? candidate->present_ns / field->watched_ns : 1;
}

static int compare_busier(const void *left, const void *right)
{
    const struct candidate *const *a = left, *const *b = right;
    return COMPARE((*b)->usage.cpu_ns + (*b)->usage.wait_ns,
                   (*a)->usage.cpu_ns + (*a)->usage.wait_ns);
}

char *field_name_busiest(const struct field *field)
{
    enum { MOST_NAMED = 5 };
    AUTO_VECTOR VECTOR(const struct candidate *) functions = {0};
    VECTOR_EACH (candidate, &field->by_label) {
        if (candidate->selection.place.dfunc)
            vector_push(&functions, candidate);
    }
    vector_sort(&functions, compare_busier);
    AUTO(interner_free) struct interner named = {0};
    char *text = NULL;
    VECTOR_EACH (function, &functions) {
        const char *name = (*function)->selection.place.dfunc;
        bool is_new;
        if (intern_text(&named, name, &is_new) >= MOST_NAMED || !is_new)
            continue;
        AUTO_FREE char *before = text;
        text = before ? mem_printf("%s, %s", before, name) : mem_strdup(name);
    }
    return text;
}
