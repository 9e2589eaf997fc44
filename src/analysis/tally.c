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

/* The locations of a callsite, outermost first, or its one frame. */
static const uint32_t *members_of(const struct callsites *callsites, size_t callsite,
                                  const struct grouping *grouping, uint32_t *count)
{
    const uint32_t *frame = &callsites->frames.items[callsite];
    struct code_frame run = callsites->code.frames.items[*frame];
    *count = grouping->of == GROUP_FRAMES ? 1 : run.count;
    return grouping->of == GROUP_FRAMES ? frame : &callsites->code.inlines.items[run.first];
}

int64_t *tally_self(const struct callsites *callsites, const int64_t *weights,
                    const struct grouping *grouping)
{
    int64_t *self = mem_alloc(grouping->count, sizeof *self);
    for (size_t callsite = 0; callsite < callsites_count(callsites); callsite++) {
        if (weights[callsite] == 0)
            continue;
        uint32_t count;
        const uint32_t *members = members_of(callsites, callsite, grouping, &count);
        uint32_t group = grouping->groups[members[count - 1]];
        if (group != ID_NONE)
            self[group] += weights[callsite];
    }
    return self;
}

struct tally *tally_groups(const struct callsites *callsites, const int64_t *weights,
                           const struct grouping *grouping)
{
    struct tally *tallies = mem_alloc(grouping->count, sizeof *tallies);
    AUTO_FREE uint64_t *times_on_stack = mem_alloc(grouping->count, sizeof *times_on_stack);
    AUTO(forest_walk_free) struct forest_walk walk;
    forest_walk_start(&walk, callsites->parents.items, weights, callsites_count(callsites), NULL,
                      NULL);
    /* A group's total is the weight passed between its joining the stack and its leaving it. The
     * differences wrap on the way, so they are unsigned. */
    uint64_t passed = 0;
    while (forest_walk_next(&walk)) {
        uint32_t count, group = ID_NONE;
        const uint32_t *members = members_of(callsites, walk.node, grouping, &count);
        for (uint32_t i = 0; i < count; i++) {
            group = grouping->groups[members[i]];
            if (group == ID_NONE)
                continue;
            struct tally *tally = &tallies[group];
            tally->is_reached = true;
            if (walk.entering && times_on_stack[group]++ == 0)
                tally->total = (int64_t)((uint64_t)tally->total - passed);
            if (!walk.entering && --times_on_stack[group] == 0)
                tally->total = (int64_t)((uint64_t)tally->total + passed);
        }
        if (walk.entering)
            passed += (uint64_t)weights[walk.node];
        if (walk.entering && group != ID_NONE)
            tallies[group].self += weights[walk.node];
    }
    return tallies;
}
