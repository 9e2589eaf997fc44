#include "agent/python_stack.h"

#include "agent/channel.h"
#include "agent/hash.h"
#include "python/weave.h"
#include "wire/python.h"

enum {
    FIRST_DEPTH = 256,
    DEPTH_GROWTH = 8,
    READABLE_PAGES = 256,
    KNOWN_INSTRUCTIONS = 1024,
    TOLD_PLACES = 4096,
    LONGEST_ROOT = 32,
};

struct known_instruction {
    uint64_t code, fingerprint, place;
    int32_t offset;
    uint32_t table_bytes;
};

/* The native frames beyond the outermost Python frame, as the last whole stack had them. Libraries
 * of hand-written code often cannot be unwound, and their samples should not lose their way. */
struct root {
    uint64_t anchor;
    size_t count;
    struct unwind_frame frames[LONGEST_ROOT];
};

/* The three tables are by hash, and a newcomer takes the slot. */
struct workspace {
    uint64_t token; /* of the recorder that was told */
    uint32_t unmappings;
    uint64_t readable[READABLE_PAGES];
    struct root root;
    struct python_place place;
    char tail[PYTHON_NAME_BYTES + PYTHON_FILE_BYTES];
    struct known_instruction instructions[KNOWN_INSTRUCTIONS];
    uint64_t told[TOLD_PLACES];
};

_Static_assert(sizeof(struct wire_python_place) + PYTHON_NAME_BYTES + PYTHON_FILE_BYTES <=
                   WIRE_RECORD_LIMIT,
               "a place fits in one record");

/* Two pages of one stack that shared a single slot would be probed again for every stack. */
static uint64_t *slots_of(struct workspace *workspace, uint64_t page)
{
    return &workspace->readable[2 * hash_slot(page, READABLE_PAGES / 2)];
}

static __attribute__((noinline)) const uint8_t *view_slowly(struct workspace *workspace,
                                                            uint64_t address, uint64_t last)
{
    if (address < SMALLEST_PAGE || last < address)
        return NULL;
    for (uint64_t page = address / SMALLEST_PAGE; page <= last / SMALLEST_PAGE; page++) {
        uint64_t *known = slots_of(workspace, page);
        if (known[0] == page || known[1] == page)
            continue;
        if (!probe_page(page))
            return NULL;
        known[1] = known[0];
        known[0] = page;
    }
    return (const uint8_t *)address;
}

static const uint8_t *view(void *context, uint64_t address, size_t size)
{
    uint64_t last = address + size - 1, page = address / SMALLEST_PAGE;
    const uint64_t *known = slots_of(context, page);
    bool is_known = (known[0] == page) | (known[1] == page);
    if (is_known && page != 0 && last >= address && last / SMALLEST_PAGE == page)
        return (const uint8_t *)address;
    return view_slowly(context, address, last);
}

static struct workspace *prepare(struct python_weaver *weaver)
{
    if (!pages_reserve(&weaver->memory, sizeof(struct workspace)))
        return NULL;
    struct workspace *workspace = weaver->memory.memory;
    uint64_t token = channel_header()->token;
    if (workspace->token && workspace->token != token)
        memset(workspace, 0, sizeof *workspace);
    workspace->token = token;
    uint32_t unmappings = python_host_unmappings();
    if (!weaver->is_synchronous || workspace->unmappings != unmappings)
        memset(workspace->readable, 0, sizeof workspace->readable);
    workspace->unmappings = unmappings;
    return workspace;
}

static bool tell(struct workspace *workspace)
{
    const struct python_place *place = &workspace->place;
    uint64_t *told = &workspace->told[hash_slot(place->id, TOLD_PLACES)];
    if (*told == place->id)
        return true;
    size_t name_size = strlen(place->name) + 1, file_size = strlen(place->file) + 1;
    memcpy(workspace->tail, place->name, name_size);
    memcpy(workspace->tail + name_size, place->file, file_size);
    struct wire_python_place record = {
        .record = {.kind = WIRE_PYTHON_PLACE, .task = channel_task()},
        .id = place->id,
        .line = place->line,
        .file_offset = (uint32_t)name_size};
    if (!channel_send(&record.record, sizeof record, workspace->tail, name_size + file_size))
        return false;
    *told = place->id;
    return true;
}

static bool find_place(struct workspace *workspace, const struct python_reader *reader,
                       struct python_frame *frame)
{
    uint64_t key = frame->code + ((uint64_t)frame->offset << 20);
    struct known_instruction *known = &workspace->instructions[hash_slot(key, KNOWN_INSTRUCTIONS)];
    if (known->code != frame->code || known->offset != frame->offset ||
        known->fingerprint != python_fingerprint(reader, frame, known->table_bytes)) {
        const struct python_place *place = &workspace->place;
        if (!python_describe(reader, frame, &workspace->place) || !tell(workspace))
            return false;
        *known = (struct known_instruction){
            .code = frame->code,
            .fingerprint = python_fingerprint(reader, frame, place->table_bytes) | 1,
            .place = place->id,
            .offset = (int32_t)frame->offset,
            .table_bytes = place->table_bytes};
    }
    frame->place = known->place;
    return true;
}

static struct python_walk walk_frames(struct python_weaver *weaver,
                                      const struct python_reader *reader, uint64_t state,
                                      size_t most)
{
    struct python_walk walk = {.end = PYTHON_TOO_DEEP};
    size_t depth = weaver->frames.size / sizeof(struct python_frame);
    depth = depth ? depth : FIRST_DEPTH;
    for (; pages_reserve(&weaver->frames, depth * sizeof(struct python_frame));
         depth *= DEPTH_GROWTH) {
        walk = python_walk(reader, state, weaver->frames.memory, depth < most ? depth : most);
        if (walk.end != PYTHON_TOO_DEEP || depth >= most)
            break;
    }
    return walk;
}

static struct python_walk read_frames(struct python_weaver *weaver,
                                      const struct python_interpreter *interpreter, uint64_t state,
                                      size_t most)
{
    const struct python_walk torn = {.end = PYTHON_TORN};
    struct workspace *workspace = prepare(weaver);
    if (!workspace)
        return torn;
    struct python_reader reader = {interpreter, view, workspace};
    struct python_walk walk = walk_frames(weaver, &reader, state, most);
    struct python_frame *frames = weaver->frames.memory;
    for (size_t i = 0; i < walk.count; i++) {
        bool is_recursion = i > 0 && frames[i].code == frames[i - 1].code &&
                            frames[i].offset == frames[i - 1].offset;
        if (is_recursion)
            frames[i].place = frames[i - 1].place;
        else if (!find_place(workspace, &reader, &frames[i]))
            return torn;
    }
    return walk;
}

static void remember_root(struct root *root, uint64_t anchor, const struct unwind_frame *woven,
                          size_t count)
{
    size_t length = 0;
    while (length < count && !python_is_place(woven[count - 1 - length].address))
        length++;
    root->anchor = anchor;
    root->count = length <= LONGEST_ROOT ? length : 0;
    memcpy(root->frames, woven + count - root->count, root->count * sizeof *woven);
}

/* Each of its frames must still be in the same call. Only x86-64 keeps that in a known slot. */
static bool is_root_intact(struct workspace *workspace, uint64_t anchor)
{
    const struct root *root = &workspace->root;
    for (size_t i = 0; root->anchor == anchor && i < root->count; i++) {
        const uint8_t *slot =
            view(workspace, root->frames[i].sp - sizeof(uint64_t), sizeof(uint64_t));
        if (!slot || python_word(slot) != root->frames[i].address + 1)
            return false;
    }
    return root->anchor == anchor;
}

const struct unwind_frame *python_weaver_add(struct python_weaver *weaver,
                                             const struct unwind_frame *native,
                                             struct unwind_result *walk, size_t most)
{
    struct python_stack stack = {.interpreter = python_host};
    uint64_t state = stack.interpreter ? python_host_enter() : 0;
    if (!state)
        return native;
    stack.walk = read_frames(weaver, stack.interpreter, state, most);
    python_host_leave();
    stack.frames = weaver->frames.memory;
    struct workspace *workspace = weaver->memory.memory;
    bool is_whole = stack.walk.end == PYTHON_WHOLE && stack.walk.count > 0;
    uint64_t anchor = is_whole ? stack.frames[stack.walk.count - 1].anchor : 0;
    if (is_whole && walk->end != UNWIND_COMPLETE && is_root_intact(workspace, anchor)) {
        stack.root = workspace->root.frames;
        stack.root_count = workspace->root.count;
    }
    if (!pages_reserve(&weaver->woven, python_woven_room(&stack, walk->count) * sizeof *native))
        return native;
    *walk = python_weave(&stack, native, *walk, weaver->woven.memory);
    if (is_whole && walk->end == UNWIND_COMPLETE)
        remember_root(&workspace->root, anchor, weaver->woven.memory, walk->count);
    if (walk->count > most) {
        walk->count = most;
        walk->end = UNWIND_TOO_DEEP;
    }
    return weaver->woven.memory;
}

void python_weaver_free(struct python_weaver *weaver)
{
    pages_free(&weaver->memory);
    pages_free(&weaver->frames);
    pages_free(&weaver->woven);
}
