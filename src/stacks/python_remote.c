#include "stacks/python_remote.h"

#include "base/file.h"
#include "base/procfs.h"
#include "symbols/elf_symbols.h"

#include <elf.h>

enum { FIRST_DEPTH = 256, DEPTH_GROWTH = 8, MOST_THREAD_STATES = 65536 };
/* All that one reading may copy. */
enum { MOST_BYTES = 64 << 20, PAGE_BYTES = 4096 };

struct remote_memory {
    pid_t tid;
    struct map pages; /* the copies, by their number */
    struct arena arena;
};

static uint8_t *copy(struct remote_memory *memory, uint64_t address, size_t size)
{
    if (memory->arena.total + size > MOST_BYTES)
        return NULL;
    uint8_t *bytes = arena_alloc(&memory->arena, size);
    return process_read(memory->tid, address, bytes, size) == size ? bytes : NULL;
}

/* A page takes hardly longer to read than a word, and neighbours are often wanted next. */
static const uint8_t *view(void *context, uint64_t address, size_t size)
{
    struct remote_memory *memory = context;
    size_t offset = address % PAGE_BYTES;
    if (size > PAGE_BYTES - offset)
        return copy(memory, address, size);
    bool is_new;
    union map_value *page = map_insert(&memory->pages, address / PAGE_BYTES, &is_new);
    if (is_new)
        page->pointer = copy(memory, address - offset, PAGE_BYTES);
    return page->pointer ? (const uint8_t *)page->pointer + offset : NULL;
}

static void remote_memory_free(struct remote_memory *memory)
{
    map_free(&memory->pages);
    arena_free(&memory->arena);
}

/* An executable may have the interpreter linked in, whatever its name. */
static bool may_be_interpreter(const struct module *module)
{
    const char *name = path_basename(module->file->path);
    return !module->problem &&
           (module->is_python || (module->binary.interpreter && !strstr(name, ".so")));
}

static struct python_symbols read_symbols(const struct region *region)
{
    struct python_symbols found = {0};
    AUTO(elf_symbols_close)
    struct elf_symbols table = elf_symbols_open(&region->module->binary, SHT_DYNSYM);
    struct elf_symbol symbol;
    for (uint64_t i = 0; elf_symbols_read(&table, i, &symbol); i++) {
        const char *name = symbol.section ? section_string(table.names, symbol.name) : NULL;
        uint64_t address = symbol.address - region->to_module;
        if (!name)
            continue;
        if (strcmp(name, PYTHON_RUNTIME_SYMBOL) == 0) {
            found.runtime = address;
            found.runtime_size = symbol.size;
        } else if (strcmp(name, PYTHON_CODE_TYPE_SYMBOL) == 0) {
            found.code_type = address;
        } else if (strcmp(name, PYTHON_VERSION_SYMBOL) == 0) {
            found.version = address;
        } else if (strcmp(name, PYTHON_3_10_SYMBOL) == 0) {
            found.is_from_3_10_on = true;
        }
    }
    return found;
}

static void hide_module(struct python_interpreter *interpreter, const struct space *space,
                        const struct module *module)
{
    VECTOR_EACH (region, &space->regions) {
        if (region->module != module)
            continue;
        interpreter->hidden_start =
            interpreter->hidden_end ? interpreter->hidden_start : region->start;
        interpreter->hidden_end = region->end;
    }
}

enum python_presence python_remote_find(struct python_remote *remote, struct space *space,
                                        bool keeps_own_frames)
{
    if (remote->presence != PYTHON_ABSENT || remote->regions_searched == space->regions.count)
        return remote->presence;
    remote->regions_searched = space->regions.count;
    struct python_interpreter *interpreter = &remote->interpreter;
    VECTOR_EACH (region, &space->regions) {
        struct module *module = region->module;
        if (!module || module->lacks_python || !may_be_interpreter(module))
            continue;
        interpreter->symbols = read_symbols(region);
        module->lacks_python = !interpreter->symbols.code_type || !interpreter->symbols.runtime;
        if (module->lacks_python)
            continue;
        AUTO(remote_memory_free) struct remote_memory memory = {.tid = space->pid};
        struct python_reader reader = {interpreter, view, &memory};
        /* It has ended, or tare may not read it. */
        if (!python_view(&reader, interpreter->symbols.runtime, 1))
            break;
        remote->presence =
            python_identify(interpreter, &reader) ? PYTHON_PRESENT : PYTHON_UNKNOWN_VERSION;
        remote->has_own_pids = procfs_inner_id(space->pid, space->pid) != space->pid;
        if (module->is_python && !keeps_own_frames)
            hide_module(interpreter, space, module);
        break;
    }
    return remote->presence;
}

struct search {
    const struct python_reader *reader;
    struct python_thread thread;
    int64_t inner_tid; /* as the process knows it */
    size_t most_frames, states_left;
    struct python_reading *reading;
};

static bool read_field(const struct search *search, uint64_t object, enum python_field field,
                       uint64_t *word)
{
    return python_read_word(search->reader, object + search->reader->interpreter->layout.at[field],
                            word);
}

/* 3.10 does not keep the kernel's number of a thread, but points into its stack. */
static bool is_of_thread(const struct search *search, uint64_t state)
{
    uint64_t word;
    if (search->reader->interpreter->layout.at[PY_THREAD_NATIVE_ID])
        return read_field(search, state, PY_THREAD_NATIVE_ID, &word) &&
               word == (uint64_t)search->inner_tid;
    return read_field(search, state, PY_THREAD_CFRAME, &word) &&
           word - search->thread.sp < search->thread.stack_size;
}

static void walk_state(struct search *search, uint64_t state)
{
    struct python_reading *reading = search->reading;
    for (size_t depth = FIRST_DEPTH;; depth *= DEPTH_GROWTH) {
        vector_resize(&reading->frames, LEAST(depth, search->most_frames));
        reading->walk =
            python_walk(search->reader, state, reading->frames.items, reading->frames.count);
        if (reading->walk.end != PYTHON_TOO_DEEP || depth >= search->most_frames)
            break;
    }
    reading->frames.count = reading->walk.count;
}

/* Other threads come and go meanwhile, so a list may lead astray. False if it does. */
static bool search_interpreter(struct search *search, uint64_t interpreter)
{
    uint64_t state;
    if (!read_field(search, interpreter, PY_INTERPRETER_THREADS, &state))
        return false;
    for (; state && search->reading->walk.count == 0; search->states_left--) {
        if (is_of_thread(search, state))
            walk_state(search, state);
        if (search->states_left == 0 || !read_field(search, state, PY_THREAD_NEXT, &state))
            return search->reading->walk.count > 0;
    }
    return true;
}

static bool search_runtime(struct search *search)
{
    uint64_t interpreter = search->reader->interpreter->symbols.runtime;
    if (!read_field(search, interpreter, PY_RUNTIME_INTERPRETERS, &interpreter))
        return false;
    while (interpreter && search->reading->walk.count == 0) {
        if (!search_interpreter(search, interpreter) || search->states_left-- == 0 ||
            !read_field(search, interpreter, PY_INTERPRETER_NEXT, &interpreter))
            return false;
    }
    return true;
}

static bool name_frames(const struct python_reader *reader, struct python_reading *reading)
{
    AUTO_FREE struct python_place *place = NEW(struct python_place);
    struct python_line_name name = {0};
    const struct python_frame *last = NULL;
    VECTOR_EACH (frame, &reading->frames) {
        if (!last || last->code != frame->code || last->offset != frame->offset) {
            if (!python_describe(reader, frame, place))
                return false;
            name =
                (struct python_line_name){place->id, arena_strdup(&reading->arena, place->name),
                                          arena_strdup(&reading->arena, place->file), place->line};
        }
        frame->place = name.id;
        vector_push(&reading->places, name);
        last = frame;
    }
    return true;
}

void python_remote_read(const struct python_remote *remote, struct python_thread thread,
                        size_t most_frames, struct python_reading *reading)
{
    *reading = (struct python_reading){.interpreter = remote->interpreter};
    if (remote->presence != PYTHON_PRESENT)
        return;
    AUTO(remote_memory_free) struct remote_memory memory = {.tid = thread.tid};
    struct python_reader reader = {&remote->interpreter, view, &memory};
    struct search search = {&reader, thread, thread.tid, most_frames, MOST_THREAD_STATES, reading};
    if (remote->has_own_pids)
        search.inner_tid = procfs_inner_id(thread.tid, thread.tid);
    if (search_runtime(&search) && name_frames(&reader, reading))
        return;
    reading->walk = (struct python_walk){.end = PYTHON_TORN};
    reading->frames.count = reading->places.count = 0;
}

void python_reading_free(struct python_reading *reading)
{
    vector_free(&reading->frames);
    vector_free(&reading->places);
    arena_free(&reading->arena);
    reading->walk = (struct python_walk){0};
}

char *python_explain_version(int minor)
{
    AUTO_FREE char *version =
        minor ? mem_printf("this build of Python 3.%d", minor) : mem_strdup("this older Python");
    return mem_printf("There are no Python frames for %s: tare knows the releases of 3.%d to 3.%d.",
                      version, PYTHON_OLDEST_MINOR, PYTHON_NEWEST_MINOR);
}
