#include "stacks/resolver.h"

#include "stacks/frame_search.h"

/* So that a build with a thousand vanished binaries does not drown its report. */
enum { MOST_BINARY_NOTES = 5 };

struct resolver {
    struct catalog *catalog;
    struct unwind_frame *frames;
    VECTOR(struct unwind_frame) woven;
    struct python_frames python;
    VECTOR(uint32_t) frame_ids; /* of the stack at hand, outermost first */
    name_requests requests;
    struct map kernel_frames, unknown_frames;
    /* Each is NO_ID until it is needed. */
    uint32_t kernel_mapping, unknown_mapping, own_mapping, cut_frame, system_time_frame,
        unread_frame;
};

void stack_memo_free(struct stack_memo *memo)
{
    vector_free(&memo->last);
    vector_free(&memo->history.addresses);
}

struct resolver *resolver_new(struct catalog *catalog)
{
    struct resolver *resolver = NEW(struct resolver);
    resolver->catalog = catalog;
    resolver->frames = mem_alloc(MOST_FRAMES, sizeof *resolver->frames);
    resolver->kernel_mapping = resolver->unknown_mapping = resolver->own_mapping = NO_ID;
    resolver->cut_frame = resolver->system_time_frame = resolver->unread_frame = NO_ID;
    return resolver;
}

void resolver_turn(struct resolver *resolver, struct module_set *modules, const struct turn *turn)
{
    uint32_t *mappings[] = {&resolver->kernel_mapping, &resolver->unknown_mapping,
                            &resolver->own_mapping};
    uint32_t *frames[] = {&resolver->cut_frame, &resolver->system_time_frame,
                          &resolver->unread_frame};
    for (size_t i = 0; i < COUNT_OF(mappings); i++)
        *mappings[i] = turn_find(&turn->mappings, *mappings[i]);
    for (size_t i = 0; i < COUNT_OF(frames); i++)
        *frames[i] = turn_find(&turn->frames, *frames[i]);
    turn_values(&turn->frames, &resolver->unknown_frames);
    turn_values(&turn->frames, &resolver->kernel_frames);
    MAP_EACH (entry, &resolver->kernel_frames)
        vector_push(&resolver->requests, {NULL, entry->key, (uint32_t)entry->value.number});
    python_frames_turn(&resolver->python, turn);
    module_set_turn(modules, turn, &resolver->requests);
}

void resolver_free(struct resolver *resolver)
{
    if (!resolver)
        return;
    free(resolver->frames);
    vector_free(&resolver->woven);
    python_frames_free(&resolver->python);
    vector_free(&resolver->frame_ids);
    name_requests_free(&resolver->requests);
    map_free(&resolver->kernel_frames);
    map_free(&resolver->unknown_frames);
    free(resolver);
}

name_requests resolver_take_requests(struct resolver *resolver)
{
    name_requests requests = resolver->requests;
    resolver->requests = (name_requests){0};
    return requests;
}

static uint32_t add_pseudo_frame(struct resolver *resolver, uint32_t *mapping_id,
                                 const char *mapping_name, struct frame_row frame)
{
    if (*mapping_id == NO_ID)
        *mapping_id = catalog_add_mapping(resolver->catalog, pseudo_mapping(mapping_name));
    frame.mapping_id = *mapping_id;
    return catalog_add_frame(resolver->catalog, frame);
}

static uint32_t made_up_frame(struct resolver *resolver, uint32_t *frame_id, const char *name)
{
    if (*frame_id == NO_ID)
        *frame_id = add_pseudo_frame(resolver, &resolver->own_mapping, "[tare]",
                                     (struct frame_row){.name = name});
    return *frame_id;
}

static uint32_t kernel_frame(struct resolver *resolver, uint64_t address)
{
    bool added;
    union map_value *id = map_insert(&resolver->kernel_frames, address, &added);
    if (added) {
        id->number = add_pseudo_frame(resolver, &resolver->kernel_mapping, "[kernel]",
                                      (struct frame_row){.rel_pc = address});
        vector_push(&resolver->requests, {NULL, address, (uint32_t)id->number});
    }
    return (uint32_t)id->number;
}

static uint32_t unknown_frame(struct resolver *resolver, uint64_t address)
{
    bool added;
    union map_value *id = map_insert(&resolver->unknown_frames, address, &added);
    if (added)
        id->number = add_pseudo_frame(resolver, &resolver->unknown_mapping, "[unknown]",
                                      (struct frame_row){.rel_pc = address});
    return (uint32_t)id->number;
}

static void report_trouble(struct resolver *resolver, struct module *module)
{
    if (module->is_reported || (!module->problem && !module->has_corrupt_rules))
        return;
    module->is_reported = true;
    catalog_count(resolver->catalog, STAT_BAD_BINARIES, 1);
    if (catalog_stat(resolver->catalog, STAT_BAD_BINARIES) > MOST_BINARY_NOTES)
        return;
    AUTO_FREE char *topic = mem_printf("unwinding %s", module->file->path);
    if (module->problem)
        catalog_passing_note(resolver->catalog, topic, "%s, so its frames have no names.",
                             module->problem);
    else
        catalog_passing_note(
            resolver->catalog, topic,
            "%s has corrupt unwind tables; frame pointers were followed there instead.",
            module->file->path);
}

static uint32_t mapping_of(struct resolver *resolver, const struct region *region)
{
    struct module *module = region->module;
    bool added;
    union map_value *id = map_insert(&module->mapping_ids, region->segment_offset, &added);
    if (added)
        id->number = catalog_add_mapping(
            resolver->catalog,
            (struct mapping_row){
                .path = module->file->path,
                .build_id = module->file->build_id,
                .exact_offset = region->file_offset,
                .start = region->start,
                .end = region->end,
                .load_bias = region->start + region->to_module - region->file_offset,
                .file_size = module->is_from_file ? module->file->size : NO_NUMBER,
                .file_mtime_ns = module->is_from_file ? module->file->mtime_ns : NO_NUMBER});
    return (uint32_t)id->number;
}

static void add_module_frame(struct resolver *resolver, const struct region *region,
                             struct place *place)
{
    struct module *module = place->module;

    report_trouble(resolver, module);
    place->frame_id = catalog_add_frame(
        resolver->catalog, (struct frame_row){.mapping_id = mapping_of(resolver, region),
                                              .rel_pc = place->address,
                                              .function_start = place->rule.function_start,
                                              .function_size = place->rule.function_size});
    if (!module->problem)
        vector_push(&resolver->requests,
                    {code_file_keep(module->file), place->address, place->frame_id});
}

void resolver_add_python(struct resolver *resolver, const struct python_line_name *place)
{
    python_frames_add(&resolver->python, place);
}

static uint32_t python_frame(struct resolver *resolver, uint64_t place)
{
    if (place == PYTHON_GAP)
        return made_up_frame(resolver, &resolver->cut_frame, "[cut]");
    uint32_t frame_id = python_frames_find(&resolver->python, resolver->catalog, place);
    return frame_id != NO_ID ? frame_id
                             : made_up_frame(resolver, &resolver->unread_frame, "[unread Python]");
}

static uint32_t user_frame(struct resolver *resolver, struct space *space, int64_t time,
                           const struct unwind_frame *frame)
{
    struct place *place = place_of(frame);
    if (!place && space->modules->is_past && !space_find(space, frame->address))
        return unknown_frame(resolver, frame->address);
    if (!place && python_is_place(frame->address))
        return python_frame(resolver, frame->address);
    if (!place)
        return generated_frame(&space->generated, resolver->catalog, frame->address, time);
    if (place->frame_id == NO_ID)
        add_module_frame(resolver, space_find(space, frame->address), place);
    return place->frame_id;
}

static struct unwind_result adopt_walked(struct resolver *resolver, struct space *space,
                                         const struct raw_stack *stack)
{
    struct unwind_result result = {.count = stack->walked_count, .end = stack->walked_end};
    if (result.count > MOST_FRAMES)
        result = (struct unwind_result){.count = MOST_FRAMES, .end = UNWIND_TOO_DEEP};
    for (size_t i = 0; i < result.count; i++) {
        uint64_t address = stack->walked[i];
        const struct region *region = space_find(space, address);
        struct place *place = region && region->module
                                  ? module_place(region->module, address + region->to_module)
                                  : NULL;
        resolver->frames[i] = (struct unwind_frame){.address = address, .cookie = (uintptr_t)place};
    }
    return result;
}

static struct unwind_result walk_in(struct resolver *resolver, struct space *space,
                                    const struct raw_stack *stack,
                                    const struct stack_memory *memory)
{
    struct unwind_registers registers = *stack->registers;
    struct unwind_result walk = space_walk(space, &registers, memory, resolver->frames);
    bool lacks_frame_pointer = !(stack->registers->known >> UNWIND_FP & 1);
    if (walk.end == UNWIND_UNSUPPORTED && lacks_frame_pointer)
        return frame_search_walk(space, stack->registers, memory, resolver->frames, walk);
    return walk;
}

/* A longer walk begins with the frames of the shorter one, so those stay if it is refused. */
static struct unwind_result unwind(struct resolver *resolver, struct space *space,
                                   struct stack_history *history, int64_t time,
                                   const struct raw_stack *stack, struct stack_outcome *outcome)
{
    struct stack_memory memory = {.copy = stack->copy, .copy_size = stack->copy_size};
    struct unwind_result walk = walk_in(resolver, space, stack, &memory);
    if (walk.end != UNWIND_NO_MEMORY)
        return walk;
    uint64_t sp = stack->registers->value[UNWIND_SP];
    outcome->outgrew_copy = walk.last_sp - sp <= stack->copy_size;
    uint64_t address = outcome->outgrew_copy ? sp : walk.last_sp;
    struct longer_copy copy;
    if (!stack->reader || !stack->reader->read(stack->reader->context, address, &copy))
        return walk;
    if (outcome->outgrew_copy)
        memory = (struct stack_memory){.copy = copy.bytes, .copy_size = copy.size};
    else
        memory =
            (struct stack_memory){stack->copy, stack->copy_size, copy.bytes, address, copy.size, 0};

    struct unwind_result longer = walk_in(resolver, space, stack, &memory);
    stack->reader->learn(stack->reader->context, address, longer.last_sp - address,
                         longer.end == UNWIND_NO_MEMORY);
    struct sighting sighting = {resolver->frames, longer.count, walk.count, time, copy.read_at};
    bool is_vouched_for = longer.end == UNWIND_COMPLETE && longer.count >= walk.count &&
                          history_vouches_for(history, &sighting);
    outcome->was_joined = is_vouched_for || (copy.read_at == time && longer.count > walk.count);
    return outcome->was_joined ? longer : walk;
}

static uint32_t intern_stack(struct resolver *resolver, struct stack_memo *memo)
{
    const uint32_t *frame_ids = resolver->frame_ids.items;
    size_t count = resolver->frame_ids.count, depth = 0;
    while (depth < count && depth < memo->last.count &&
           memo->last.items[depth].frame_id == frame_ids[depth])
        depth++;
    vector_reserve(&memo->last, count);
    memo->last.count = count;
    uint32_t callsite_id = depth > 0 ? memo->last.items[depth - 1].callsite_id : NO_ID;
    for (; depth < count; depth++) {
        callsite_id =
            catalog_callsite(resolver->catalog, callsite_id, frame_ids[depth], (uint32_t)depth);
        memo->last.items[depth] = (struct memo_entry){frame_ids[depth], callsite_id};
    }
    return callsite_id;
}

static bool is_in_hooks(const struct unwind_frame *frame)
{
    const struct place *place = place_of(frame);
    return place && place->module->is_hooks;
}

/* A hook that only passes a call on is left out. Its own work, and its reading of the clock in the
 * vDSO, stay in sight. */
static size_t drop_hooks(struct unwind_frame *frames, size_t count)
{
    size_t kept = 0;
    const struct place *leaf = count ? place_of(frames) : NULL;
    if (leaf && (leaf->module->is_hooks || strcmp(leaf->module->file->path, "[vdso]") == 0))
        return count;
    for (size_t i = 0; i < count; i++) {
        if (!is_in_hooks(&frames[i]))
            frames[kept++] = frames[i];
    }
    return kept;
}

static const struct unwind_frame *
weave(struct resolver *resolver, const struct python_reading *reading, struct unwind_result *walk)
{
    VECTOR_EACH (place, &reading->places)
        resolver_add_python(resolver, place);
    struct python_stack stack = python_reading_stack(reading);
    vector_reserve(&resolver->woven, python_woven_room(&stack, walk->count));
    *walk = python_weave(&stack, resolver->frames, *walk, resolver->woven.items);
    return resolver->woven.items;
}

static void look_for_python(const struct unwind_frame *frames, size_t count,
                            struct stack_outcome *outcome)
{
    size_t of_interpreter = 0;
    for (size_t i = 0; i < count; i++) {
        const struct place *place = place_of(&frames[i]);
        of_interpreter += place && place->module->is_python;
        outcome->has_unread_python |= frames[i].address == PYTHON_UNREAD;
        outcome->has_gap |= frames[i].address == PYTHON_GAP;
    }
    outcome->is_in_interpreter = of_interpreter > 1;
}

struct stack_outcome resolver_resolve(struct resolver *resolver, struct space *space,
                                      struct stack_memo *memo, int64_t time,
                                      const struct raw_stack *stack)
{
    struct stack_outcome outcome = {0};
    struct unwind_result walk;
    if (stack->registers) {
        walk = unwind(resolver, space, &memo->history, time, stack, &outcome);
        outcome.bytes_walked = walk.last_sp - stack->registers->value[UNWIND_SP];
        walk.count = drop_hooks(resolver->frames, walk.count);
    } else {
        walk = adopt_walked(resolver, space, stack);
    }
    const struct unwind_frame *frames =
        stack->python ? weave(resolver, stack->python, &walk) : resolver->frames;
    look_for_python(frames, walk.count, &outcome);
    outcome.was_joined |=
        stack->python && stack->python->changed_below && stack->python->walk.count;
    /* In the middle of an exec the registers are of a program that is no longer mapped. */
    bool is_all_kernel = walk.count == 0 && stack->kernel_count > 0;
    outcome.end = is_all_kernel ? UNWIND_COMPLETE : walk.end;

    resolver->frame_ids.count = 0;
    vector_reserve(&resolver->frame_ids, walk.count + stack->kernel_count + 2);
    uint32_t *next = resolver->frame_ids.items;
    if (outcome.end != UNWIND_COMPLETE && !outcome.has_gap)
        *next++ = made_up_frame(resolver, &resolver->cut_frame, "[cut]");
    if (walk.count == 0 && !is_all_kernel)
        *next++ = unknown_frame(resolver, stack->registers ? stack->registers->pc : 0);
    for (size_t i = walk.count; i-- > 0;)
        *next++ = user_frame(resolver, space, time, &frames[i]);
    for (size_t i = stack->kernel_count; i-- > 0;)
        *next++ = kernel_frame(resolver, stack->kernel[i] - (i > 0));
    resolver->frame_ids.count = (size_t)(next - resolver->frame_ids.items);
    outcome.callsite_id = intern_stack(resolver, memo);
    return outcome;
}

uint32_t resolver_unsampled_kernel(struct resolver *resolver)
{
    uint32_t frame_id = made_up_frame(resolver, &resolver->system_time_frame, "[kernel]");
    return catalog_callsite(resolver->catalog, NO_ID, frame_id, 0);
}
