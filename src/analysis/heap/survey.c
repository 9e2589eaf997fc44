#include "analysis/heap/survey.h"

#include "analysis/resources.h"
#include "analysis/stage_tree.h"

struct surveyor {
    struct heap_survey *survey;
    uint8_t *roles;
    struct map stack_by_callsite;
    uint32_t *group_by_heap;
    int64_t *growth_by_dump;
    stage_tree stages;
};

static void surveyor_free(struct surveyor *surveyor)
{
    free(surveyor->roles);
    map_free(&surveyor->stack_by_callsite);
    free(surveyor->group_by_heap);
    free(surveyor->growth_by_dump);
    vector_free(&surveyor->stages);
}

static void add_groups(struct surveyor *surveyor)
{
    struct heap_survey *survey = surveyor->survey;
    struct snapshot *snapshot = survey->history.snapshot;
    for (uint32_t stage = 0; stage < surveyor->stages.count; stage++) {
        AUTO_FREE char *path = stage_path(&surveyor->stages, stage, NULL);
        vector_push(&survey->groups[HEAP_BY_STAGE], {.name = arena_strdup(&snapshot->arena, path)});
    }
    vector_push(&survey->groups[HEAP_BY_STAGE], {.name = "other"});

    AUTO(interner_free) struct interner names = {0};
    surveyor->group_by_heap = mem_alloc(survey->history.heaps.count, sizeof(uint32_t));
    for (size_t i = 0; i < survey->history.heaps.count; i++) {
        bool added;
        const char *name = survey->history.heaps.items[i].name;
        surveyor->group_by_heap[i] = intern_text(&names, name, &added);
        if (added)
            vector_push(&survey->groups[HEAP_BY_HEAP], {.name = name});
    }

    VECTOR_EACH (process, &snapshot->processes)
        vector_push(&survey->groups[HEAP_BY_PROCESS], {.name = process->name, .pid = process->pid});
}

static struct heap_stack *stack_of(struct surveyor *surveyor, uint32_t callsite)
{
    struct heap_survey *survey = surveyor->survey;
    bool added;
    union map_value *index = map_insert(&surveyor->stack_by_callsite, callsite, &added);
    if (added) {
        const struct callsites *callsites = &survey->history.snapshot->callsites;
        index->number = (int64_t)survey->stacks.count;
        vector_push(
            &survey->stacks,
            {.callsite = callsite, .origin = heap_origin_of(callsites, surveyor->roles, callsite)});
    }
    return &survey->stacks.items[index->number];
}

static void add_entry(void *context, const struct heap_entry *entry)
{
    struct surveyor *surveyor = context;
    struct heap_survey *survey = surveyor->survey;
    const uint32_t groups[HEAP_KEYS] = {
        [HEAP_BY_STAGE] = entry->stage,
        [HEAP_BY_HEAP] = surveyor->group_by_heap[entry->heap],
        [HEAP_BY_PROCESS] = survey->history.heaps.items[entry->heap].process,
    };
    for (enum heap_key key = 0; key < HEAP_KEYS; key++)
        heap_tally_add(&survey->groups[key].items[groups[key]].tally, &entry->tally);
    heap_tally_add(&stack_of(surveyor, entry->callsite)->tally, &entry->tally);
    heap_tally_add(&survey->total, &entry->tally);
    surveyor->growth_by_dump[entry->dump] += heap_tally_measure(&entry->tally, HEAP_LEAKED).size;
}

static void add_stages_to_parents(const struct surveyor *surveyor)
{
    struct heap_group *groups = surveyor->survey->groups[HEAP_BY_STAGE].items;
    for (size_t i = surveyor->stages.count; i-- > 0;) {
        uint32_t parent = surveyor->stages.items[i].parent;
        if (parent != ID_NONE)
            heap_tally_add(&groups[parent].tally, &groups[i].tally);
    }
}

static void set_level(struct heap_survey *survey, int64_t time, int64_t bytes)
{
    if (survey->levels.count > 0 && vector_last(&survey->levels).time == time)
        survey->levels.count--;
    vector_push(&survey->levels, {time, bytes});
}

/* What a process holds at its exit is gone by the next dump of another. */
static void add_levels(const struct surveyor *surveyor)
{
    const struct heap_history *history = &surveyor->survey->history;
    AUTO_FREE uint32_t *order = heap_history_order(history);
    AUTO_FREE int64_t *held = mem_alloc(history->snapshot->processes.count, sizeof *held);
    int64_t level = 0;
    for (size_t i = 0; i < history->dumps.count; i++) {
        const struct heap_moment *dump = &history->dumps.items[order[i]];
        if (dump->time >= history->until || !history->processes[dump->process].is_chosen)
            continue;
        held[dump->process] += surveyor->growth_by_dump[order[i]];
        level += surveyor->growth_by_dump[order[i]];
        set_level(surveyor->survey, GREATEST(dump->time, history->since), level);
        if (dump->is_exit) {
            level -= held[dump->process];
            held[dump->process] = 0;
        }
    }
}

static struct error *load_sizes(struct heap_survey *survey)
{
    const struct heap_history *history = &survey->history;
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    int64_t magnitude = 0;
    TRY(sql_prepare(history->snapshot->db, analysis_heap_sizes_sql, &row));
    while (sql_next_row(row, &error)) {
        uint32_t id;
        TRY(column_id(row, 0, "heap", history->heaps.count, &id));
        const struct heap_kind *heap = &history->heaps.items[id];
        struct heap_tally tally = {.interval = heap->interval};
        TRY(heap_read_figure(row, 2, heap, &magnitude, &tally.allocated));
        int64_t most_bytes = sqlite3_column_int64(row, 1);
        if (!heap->is_chosen)
            continue;
        if (survey->sizes.count == 0 || vector_last(&survey->sizes).most_bytes != most_bytes)
            vector_push(&survey->sizes, {.most_bytes = most_bytes});
        heap_tally_add(&vector_last(&survey->sizes).tally, &tally);
    }
    return error;
}

struct error *heap_survey_make(struct snapshot *snapshot, const struct filter *filter,
                               struct report *report, struct heap_survey *survey)
{
    *survey = (struct heap_survey){0};
    const struct heap_history *history = &survey->history;
    TRY(heap_history_load(snapshot, filter, report, &survey->history));
    AUTO(surveyor_free)
    struct surveyor surveyor = {
        .survey = survey,
        .roles = heap_origin_roles(&snapshot->callsites.code),
        .growth_by_dump = mem_alloc(history->dumps.count, sizeof(int64_t)),
    };
    TRY(stage_tree_load(snapshot, &surveyor.stages));
    add_groups(&surveyor);
    survey->total.interval = history->whole.interval;
    TRY(heap_history_visit(history, add_entry, &surveyor));
    add_stages_to_parents(&surveyor);
    add_levels(&surveyor);
    bool is_whole = !filter->has_range && !history->stage_passes && !history->callsite_passes;
    return is_whole ? load_sizes(survey) : NULL;
}

void heap_survey_free(struct heap_survey *survey)
{
    heap_history_free(&survey->history);
    vector_free(&survey->stacks);
    for (enum heap_key key = 0; key < HEAP_KEYS; key++)
        vector_free(&survey->groups[key]);
    vector_free(&survey->sizes);
    vector_free(&survey->levels);
}

static int heavier_first(const void *left, const void *right)
{
    const struct heap_place *a = left, *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight)
                                  : COMPARE(a->origin.location, b->origin.location);
}

heap_places heap_survey_places(const struct heap_survey *survey, enum heap_measure measure,
                               bool by_count)
{
    heap_places places = {0};
    vector_reserve(&places, 1);
    AUTO(map_free) struct map place_by_location = {0};
    VECTOR_EACH (stack, &survey->stacks) {
        struct heap_figure figure = heap_tally_measure(&stack->tally, measure);
        int64_t weight = by_count ? figure.count : figure.size;
        if (figure.count == 0 && figure.size == 0)
            continue;
        bool added;
        union map_value *index = map_insert(&place_by_location, stack->origin.location, &added);
        if (added) {
            index->number = (int64_t)places.count;
            vector_push(&places, {.origin = stack->origin, .heaviest_weight = INT64_MIN});
        }
        struct heap_place *place = &places.items[index->number];
        heap_origin_merge(&place->origin, &stack->origin);
        heap_tally_add(&place->tally, &stack->tally);
        place->weight += weight;
        if (weight > place->heaviest_weight) {
            place->heaviest_weight = weight;
            place->heaviest_callsite = stack->callsite;
        }
    }
    vector_sort(&places, heavier_first);
    while (places.count > 0 && vector_last(&places).weight <= 0)
        places.count--;
    return places;
}
