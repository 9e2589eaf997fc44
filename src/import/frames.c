#include "import/frames.h"

#include "symbols/demangle.h"

void frames_free(struct import_frames *frames)
{
    interner_free(&frames->mappings);
    interner_free(&frames->frames);
    vector_free(&frames->mapping_ids);
    vector_free(&frames->frame_ids);
    vector_free(&frames->key);
    vector_free(&frames->last_frames);
    vector_free(&frames->last_callsites);
}

static void add_text_to_key(struct import_frames *frames, const char *text)
{
    vector_append(&frames->key, text ? text : "", text ? strlen(text) + 1 : 1);
}

static uint32_t intern_key(struct import_frames *frames, struct interner *keys, bool *is_new)
{
    uint32_t number = intern_bytes(keys, frames->key.items, frames->key.count, is_new);
    frames->key.count = 0;
    return number;
}

uint32_t frames_mapping(struct import_frames *frames, struct mapping_row mapping)
{
    add_text_to_key(frames, mapping.path);
    add_text_to_key(frames, mapping.build_id);
    vector_append(&frames->key, &mapping.exact_offset, sizeof mapping.exact_offset);
    vector_append(&frames->key, &mapping.load_bias, sizeof mapping.load_bias);
    bool is_new;
    uint32_t number = intern_key(frames, &frames->mappings, &is_new);
    if (is_new)
        vector_push(&frames->mapping_ids, catalog_add_mapping(frames->catalog, mapping));
    return frames->mapping_ids.items[number];
}

uint32_t frames_library(struct import_frames *frames, const char *path, size_t size)
{
    AUTO_FREE char *ended = mem_printf("%.*s", (int)size, path);
    struct mapping_row mapping = {
        .path = ended, .build_id = "", .file_size = NO_NUMBER, .file_mtime_ns = NO_NUMBER};
    return frames_mapping(frames, mapping);
}

static uint32_t add_frame(struct import_frames *frames, const struct named_frame *frame)
{
    struct batch *batch = catalog_batch(frames->catalog);
    const char *name =
        frame->name_size > 0 ? arena_copy(&batch->arena, frame->name, frame->name_size) : NULL;
    struct frame_row row = {.mapping_id = frame->mapping_id, .rel_pc = frame->rel_pc, .name = name};
    struct naming_row naming = {.frame_id = catalog_add_frame(frames->catalog, row),
                                .symbols = frame->symbols,
                                .symbol_count = frame->symbol_count};
    struct symbol_row demangled = {0};
    if (naming.symbol_count == 0 && name && frame->demangles && name_is_mangled(name)) {
        demangled.name = demangle_name(&batch->arena, name);
        naming.symbols = &demangled;
        naming.symbol_count = 1;
    }
    if (naming.symbol_count > 0)
        batch_add_naming(batch, naming);
    return naming.frame_id;
}

uint32_t frames_intern(struct import_frames *frames, const struct named_frame *frame)
{
    const uint64_t numbers[] = {map_pair(frame->mapping_id, (uint32_t)frame->name_size),
                                frame->rel_pc};
    vector_append(&frames->key, numbers, sizeof numbers);
    vector_append(&frames->key, frame->name, frame->name_size);
    for (size_t i = 0; i < frame->symbol_count; i++) {
        add_text_to_key(frames, frame->symbols[i].name);
        add_text_to_key(frames, frame->symbols[i].file);
        vector_append(&frames->key, &frame->symbols[i].line, sizeof frame->symbols[i].line);
    }
    bool is_new;
    uint32_t number = intern_key(frames, &frames->frames, &is_new);
    if (is_new)
        vector_push(&frames->frame_ids, add_frame(frames, frame));
    return frames->frame_ids.items[number];
}

uint32_t frames_callsite(struct import_frames *frames, const uint32_t *frame_ids, size_t count,
                         enum stack_order order)
{
    /* Neighbours tend to share their outer frames, which then need no look-up. */
    frame_stack *last_frames = &frames->last_frames, *last_callsites = &frames->last_callsites;
    uint32_t callsite = NO_ID;
    for (size_t depth = 0; depth < count; depth++) {
        uint32_t frame = frame_ids[order == STACK_ROOT_FIRST ? depth : count - 1 - depth];
        if (depth < last_frames->count && last_frames->items[depth] == frame) {
            callsite = last_callsites->items[depth];
            continue;
        }
        callsite = catalog_callsite(frames->catalog, callsite, frame, (uint32_t)depth);
        last_frames->count = last_callsites->count = depth;
        vector_push(last_frames, frame);
        vector_push(last_callsites, callsite);
    }
    return callsite;
}
