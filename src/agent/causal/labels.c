#include "agent/causal/labels.h"

#include "agent/causal/annex.h"
#include "agent/causal/binaries.h"
#include "agent/causal/runtime.h"
#include "agent/hash.h"
#include "agent/places.h"

enum {
    /* Most walks find a label within a few frames, so that many are tried first. */
    SHORT_WALK = 8,
    LONG_WALK = 1024,
    MOST_PROBES = 32,
};

struct workspace {
    struct unwind_registers registers;
    struct places places;
    struct unwind_frame frames[LONG_WALK];
};

static __thread struct pages memory;

/* Asks the controller for a block that is new. */
static const struct wire_label_block *find_block(uint64_t key)
{
    uint32_t index = (uint32_t)hash_slot(key, WIRE_LABEL_BLOCKS);
    for (int probe = 0; probe < MOST_PROBES; probe++, index++) {
        struct wire_label_block *block = &annex->blocks[index % WIRE_LABEL_BLOCKS];
        uint64_t found = block->key;
        if (found == 0 && atomic_compare_exchange_strong(&block->key, &found, key)) {
            annex->questions[annex->question_count++ % WIRE_LABEL_BLOCKS] =
                index % WIRE_LABEL_BLOCKS + 1;
            return block;
        }
        if (found == key)
            return block;
    }
    annex->unlabelled++;
    return NULL;
}

static uint32_t label_at(struct workspace *workspace, uint64_t address)
{
    uint32_t binary;
    if (!binaries_locate(&address, &binary, &workspace->places.paths) ||
        annex->has_no_labels[binary])
        return 0;
    const struct wire_label_block *block = find_block(wire_block_key(binary, address));
    return block ? block->labels[address % WIRE_BLOCK_ADDRESSES] : 0;
}

static size_t walk(struct workspace *workspace, const ucontext_t *context, size_t depth)
{
    struct unwind_target target = places_begin_walk(&workspace->places);
    unwind_registers_from_context(&workspace->registers, context);
    return unwind_walk(&target, &workspace->registers, workspace->frames, depth).count;
}

static uint32_t first_label(struct workspace *workspace, size_t from, size_t to)
{
    uint32_t label = 0;
    for (size_t i = from; i < to && !label; i++)
        label = label_at(workspace, workspace->frames[i].address);
    return label;
}

static uint32_t innermost_label(struct workspace *workspace, const ucontext_t *context)
{
    unwind_registers_from_context(&workspace->registers, context);
    uint32_t label = label_at(workspace, workspace->registers.pc);
    if (label)
        return label;
    size_t count = walk(workspace, context, SHORT_WALK);
    label = first_label(workspace, 1, count);
    if (label || count < SHORT_WALK)
        return label;
    return first_label(workspace, SHORT_WALK, walk(workspace, context, LONG_WALK));
}

static void add(struct labels *labels, uint32_t label)
{
    if (label > 0 && label < WIRE_LABELS && labels->count < MOST_LABELS)
        labels->items[labels->count++] = (uint16_t)label;
}

static void add_masks(struct workspace *workspace, const ucontext_t *context, struct labels *labels)
{
    uint32_t mask = 0;
    for (size_t i = walk(workspace, context, LONG_WALK); i > 0; i--)
        mask |= label_at(workspace, workspace->frames[i - 1].address);
    for (; mask; mask &= mask - 1)
        add(labels, (uint32_t)__builtin_ctz(mask) + 1);
}

static void add_stages(struct labels *labels)
{
    const char *names[MOST_LABELS];
    for (size_t i = runtime_open_stages(names, MOST_LABELS); i > 0; i--)
        add(labels, (uint32_t)(annex_title(annex->stages, WIRE_STAGES, 0, names[i - 1]) + 1));
}

void labels_find(const ucontext_t *context, struct labels *labels)
{
    labels->count = 0;
    if (annex->labelling == WIRE_OPEN_STAGES)
        add_stages(labels);
    else if (!pages_reserve(&memory, sizeof(struct workspace)))
        annex->unlabelled++;
    else if (annex->labelling == WIRE_MASKS)
        add_masks(memory.memory, context, labels);
    else
        add(labels, innermost_label(memory.memory, context));
}

bool labels_hold(const struct labels *labels, uint32_t label)
{
    for (uint32_t i = 0; i < labels->count; i++) {
        if (labels->items[i] == label)
            return true;
    }
    return false;
}

void labels_charge(const struct labels *labels, enum wire_activity activity, int64_t ns)
{
    annex->usage[0].ns[activity] += ns;
    for (uint32_t i = 0; i < labels->count; i++)
        annex->usage[labels->items[i]].ns[activity] += ns;
}

void labels_forget(void)
{
    struct workspace *workspace = memory.memory;
    if (workspace)
        places_forget(&workspace->places);
}

void labels_free(void)
{
    pages_free(&memory);
}
