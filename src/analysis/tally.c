#include "analysis/tally.h"

#include "analysis/forest.h"

static struct grouping new_grouping(const struct code *code, size_t count)
{
    return (struct grouping){GROUP_LOCATIONS, mem_alloc(code->locations.count, sizeof(uint32_t)),
                             count};
}

struct grouping grouping_by_location(const struct code *code)
{
    struct grouping grouping = new_grouping(code, code->locations.count);
    for (uint32_t i = 0; i < code->locations.count; i++)
        grouping.groups[i] = i;
    return grouping;
}

struct grouping grouping_by_function(const struct code *code)
{
    struct grouping grouping = new_grouping(code, code->functions.count);
    for (size_t i = 0; i < code->locations.count; i++)
        grouping.groups[i] = code->locations.items[i].function;
    return grouping;
}

struct grouping grouping_by_file(const struct code *code)
{
    struct grouping grouping = new_grouping(code, code->texts.keys.count);
    for (size_t i = 0; i < code->locations.count; i++)
        grouping.groups[i] = code->locations.items[i].file;
    return grouping;
}

struct grouping grouping_by_library(const struct code *code)
{
    struct grouping grouping = new_grouping(code, code->texts.keys.count);
    for (size_t i = 0; i < code->locations.count; i++)
        grouping.groups[i] = code->functions.items[code->locations.items[i].function].library;
    return grouping;
}

void grouping_free(struct grouping *grouping)
{
    free(grouping->groups);
}

/* The group of each of `code.inlines`, or of each frame: one look-up less for every callsite. */
static uint32_t *groups_in_place(const struct code *code, const struct grouping *grouping)
{
    bool of_frames = grouping->of == GROUP_FRAMES;
    size_t count = of_frames ? code->frames.count : code->inlines.count;
    uint32_t *groups = mem_alloc(count, sizeof *groups);
    for (size_t i = 0; i < count; i++)
        groups[i] = grouping->groups[of_frames ? i : code->inlines.items[i]];
    return groups;
}

/* Where a callsite's groups are in those, outermost first. */
static struct code_frame run_of(const struct callsites *callsites, size_t callsite,
                                const struct grouping *grouping)
{
    uint32_t frame = callsites->frames.items[callsite];
    if (grouping->of == GROUP_FRAMES)
        return (struct code_frame){.first = frame, .count = 1};
    return callsites->code.frames.items[frame];
}

int64_t *tally_self(const struct callsites *callsites, const int64_t *weights,
                    const struct grouping *grouping)
{
    int64_t *self = mem_alloc(grouping->count, sizeof *self);
    AUTO_FREE uint32_t *groups = groups_in_place(&callsites->code, grouping);
    for (size_t callsite = 0; callsite < callsites_count(callsites); callsite++) {
        if (weights[callsite] == 0)
            continue;
        struct code_frame run = run_of(callsites, callsite, grouping);
        uint32_t group = groups[run.first + run.count - 1];
        if (group != ID_NONE)
            self[group] += weights[callsite];
    }
    return self;
}

struct tally *tally_groups(const struct callsites *callsites, const int64_t *weights,
                           const struct grouping *grouping)
{
    struct tally *tallies = mem_alloc(grouping->count, sizeof *tallies);
    AUTO_FREE uint32_t *groups = groups_in_place(&callsites->code, grouping);
    AUTO(forest_walk_free) struct forest_walk walk;
    forest_walk_start(&walk, callsites->parents.items, weights, callsites_count(callsites), NULL,
                      NULL);
    /* A group's total is the weight passed between its joining the stack and its leaving it. The
     * differences wrap on the way, so they are unsigned. */
    uint64_t passed = 0;
    while (forest_walk_next(&walk)) {
        struct code_frame run = run_of(callsites, walk.node, grouping);
        uint32_t group = ID_NONE;
        for (uint32_t i = run.first; i < run.first + run.count; i++) {
            group = groups[i];
            if (group == ID_NONE)
                continue;
            struct tally *tally = &tallies[group];
            tally->is_reached = true;
            if (walk.entering && tally->times_on_stack++ == 0)
                tally->total = (int64_t)((uint64_t)tally->total - passed);
            if (!walk.entering && --tally->times_on_stack == 0)
                tally->total = (int64_t)((uint64_t)tally->total + passed);
        }
        if (walk.entering)
            passed += (uint64_t)weights[walk.node];
        if (walk.entering && group != ID_NONE)
            tallies[group].self += weights[walk.node];
    }
    return tallies;
}
