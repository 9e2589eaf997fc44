/* No inner frame has saved the frame pointer, or the walk would know it. So it still points at the
 * record of the frame where the walk ended: a saved frame pointer, then a return address. Old
 * records lie about in a frame's unused bytes, so one is believed only if it is where the prologue
 * puts it, or if it follows a call of this very function. */
#include "stacks/frame_search.h"

#if defined(__x86_64__)

enum { WORD = 8, PROLOGUE_SIZE = 64, MOST_TRIES = 8, LONGEST_CALL = 7, DIRECT_CALL = 5 };

struct search {
    struct space *space;
    const struct stack_memory *memory;
    uint64_t sp; /* where the copy begins */
};

static bool read_code(const struct search *search, uint64_t address, uint8_t *bytes, size_t size)
{
    const struct region *region = space_find(search->space, address);
    for (size_t done = 0; done < size; done += WORD) {
        uint64_t word;
        if (!region || !region->module ||
            !module_read_code(region->module, address + done + region->to_module, &word))
            return false;
        memcpy(bytes + done, &word, WORD);
    }
    return true;
}

/* The bytes that end at the return address of the record at `fp`. */
static bool read_call(const struct search *search, uint64_t fp, uint64_t *return_address,
                      uint8_t code[WORD])
{
    uint64_t offset = fp - search->sp + WORD;
    if (offset >= search->memory->copy_size || search->memory->copy_size - offset < WORD)
        return false;
    memcpy(return_address, search->memory->copy + offset, WORD);
    return read_code(search, *return_address - WORD, code, WORD);
}

static bool follows_call(const struct search *search, uint64_t fp)
{
    enum { CALL = 0xe8, INDIRECT = 0xff, OPERATION_BITS = 0x38, CALL_OPERATION = 0x10 };
    uint64_t return_address;
    uint8_t code[WORD];
    if (!read_call(search, fp, &return_address, code))
        return false;
    for (size_t size = 2; size <= LONGEST_CALL; size++) {
        const uint8_t *start = code + WORD - size;
        if ((size == DIRECT_CALL && start[0] == CALL) ||
            (start[0] == INDIRECT && (start[1] & OPERATION_BITS) == CALL_OPERATION))
            return true;
    }
    return false;
}

static bool follows_call_of(const struct search *search, uint64_t fp, uint64_t function)
{
    enum { CALL = 0xe8 };
    uint64_t return_address;
    uint8_t code[WORD];
    int32_t distance;
    if (!read_call(search, fp, &return_address, code))
        return false;
    memcpy(&distance, code + WORD - sizeof distance, sizeof distance);
    return code[WORD - DIRECT_CALL] == CALL && return_address + (uint64_t)distance == function;
}

/* The bytes of saved registers below the frame record. */
static uint64_t pushed_size(const struct unwind_rule *rule)
{
    int64_t lowest = -2 * (int64_t)WORD;
    for (unsigned i = 0; i < rule->count; i++) {
        if (rule->recoveries[i].how == UNWIND_AT_OFFSET)
            lowest = LEAST(lowest, rule->recoveries[i].operand);
    }
    return (uint64_t)(-lowest - 2 * (int64_t)WORD);
}

/* What the prologue takes from the sp. Compilers write 128 as the addition of -128. */
static uint64_t reserved_size(const struct search *search, uint64_t function, size_t size)
{
    enum { LARGEST_SHORT = 128, OPERAND = 3 };
    uint8_t code[PROLOGUE_SIZE + WORD];
    if (!read_code(search, function, code, sizeof code))
        return 0;
    for (const uint8_t *at = code; at < code + LEAST(size, (size_t)PROLOGUE_SIZE); at++) {
        uint32_t wide;
        memcpy(&wide, at + OPERAND, sizeof wide);
        if (memcmp(at, "\x48\x83\xec", OPERAND) == 0)
            return at[OPERAND];
        if (memcmp(at, "\x48\x81\xec", OPERAND) == 0)
            return wide;
        if (memcmp(at, "\x48\x83\xc4\x80", OPERAND + 1) == 0)
            return LARGEST_SHORT;
    }
    return 0;
}

static struct unwind_result walk_with(const struct search *search,
                                      struct unwind_registers registers, uint64_t fp,
                                      struct unwind_frame *frames)
{
    if (fp)
        unwind_set_register(&registers, UNWIND_FP, fp);
    return space_walk(search->space, &registers, search->memory, frames);
}

/* A walk that runs off the end of the copy is as good as the copy allows. */
static bool is_believable(const struct search *search, struct unwind_result walk,
                          struct unwind_result stuck)
{
    return walk.end == UNWIND_COMPLETE ||
           (walk.end == UNWIND_NO_MEMORY && walk.count > stuck.count + 1 &&
            walk.last_sp - search->sp <= search->memory->copy_size);
}

struct unwind_result frame_search_walk(struct space *space,
                                       const struct unwind_registers *registers,
                                       const struct stack_memory *memory,
                                       struct unwind_frame *frames, struct unwind_result stuck)
{
    struct unwind_frame last = frames[stuck.count - 1];
    const struct place *place = place_of(&last);
    if (!place || !place->has_rule || place->rule.cfa.number != UNWIND_FP)
        return stuck;
    struct search search = {space, memory, registers->value[UNWIND_SP]};
    uint64_t into_function = place->address - place->rule.function_start;
    uint64_t function = last.address - into_function;
    uint64_t lowest = stuck.last_sp + pushed_size(&place->rule);
    uint64_t expected = lowest + reserved_size(&search, function, into_function);

    if (follows_call(&search, expected)) {
        struct unwind_result walk = walk_with(&search, *registers, expected, frames);
        if (is_believable(&search, walk, stuck))
            return walk;
    }
    int tries = 0;
    for (uint64_t fp = lowest; fp - search.sp < memory->copy_size && tries < MOST_TRIES;
         fp += WORD) {
        if (!follows_call_of(&search, fp, function))
            continue;
        tries++;
        struct unwind_result walk = walk_with(&search, *registers, fp, frames);
        if (is_believable(&search, walk, stuck))
            return walk;
    }
    stuck = walk_with(&search, *registers, 0, frames);
    if (expected - search.sp >= memory->copy_size)
        stuck.end = UNWIND_NO_MEMORY;
    return stuck;
}

#else

struct unwind_result frame_search_walk(struct space *space,
                                       const struct unwind_registers *registers,
                                       const struct stack_memory *memory,
                                       struct unwind_frame *frames, struct unwind_result stuck)
{
    (void)space, (void)registers, (void)memory, (void)frames;
    return stuck;
}

#endif
