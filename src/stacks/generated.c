#include "stacks/generated.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/procfs.h"
#include "stacks/locate.h"
#include "stacks/naming.h"
#include "symbols/jit.h"

#include <unistd.h>

enum { FRAMES_WORTH_A_NOTE = 20 };

#define SEARCH_INTERVAL (100 * MILLISECOND)

void generated_init(struct generated_code *code, pid_t pid, int64_t born)
{
    *code = (struct generated_code){
        .pid = pid, .born = born, .root_fd = -1, .mapping_ids = {NO_ID, NO_ID}};
}

void generated_free(struct generated_code *code)
{
    if (code->symbols)
        jit_symbols_free(code->symbols);
    cleanup_descriptor(&code->root_fd);
    interner_free(&code->keys);
    vector_free(&code->frame_ids);
    vector_free(&code->unnamed);
}

static void start(struct generated_code *code)
{
    code->symbols = jit_symbols_new();
    code->inner_pid = code->pid;
    if (code->is_past)
        return;
    code->root_fd = locate_foreign_root(code->pid);
    code->inner_pid = procfs_inner_id(code->pid, code->pid);
}

static int open_inside(const struct generated_code *code, const char *path)
{
    if (code->root_fd < 0)
        return file_open_regular(path);
    AUTO_FREE char *inside = mem_printf("/proc/self/fd/%d%s", code->root_fd, path);
    return file_open_regular(inside);
}

bool generated_adopt_dump(struct generated_code *code, const char *path)
{
    int length = 0;
    const char *name = path_basename(path);
    if (sscanf(name, "jit-%*d.dump%n", &length) < 0 || length == 0 || name[length] != '\0')
        return false;
    if (!code->symbols)
        start(code);
    int fd = code->has_dump ? -1 : open_inside(code, path);
    if (fd >= 0) {
        jit_symbols_add_file(code->symbols, JIT_DUMP, fd, path);
        code->has_dump = true;
        code->refreshed_at = 0;
    }
    return true;
}

/* Nobody clears /tmp of the maps of earlier processes that had this pid. */
static bool is_left_over(const struct generated_code *code, int fd)
{
    const int64_t slack = 20 * MILLISECOND; /* file times lag by up to a tick */
    struct stat status;
    if (code->is_past || code->born == NO_NUMBER || fstat(fd, &status) != 0)
        return false;
    return clock_ns(CLOCK_REALTIME) - timespec_ns(status.st_mtim) >
           clock_now() - code->born + slack;
}

static void search_for_map(struct generated_code *code)
{
    AUTO_FREE char *path = mem_printf("/tmp/perf-%d.map", code->inner_pid);
    AUTO_CLOSE int fd = open_inside(code, path);
    code->has_map = fd >= 0 && !is_left_over(code, fd);
    if (code->has_map)
        jit_symbols_add_file(code->symbols, JIT_PERF_MAP, take_descriptor(&fd), path);
}

/* Only perf events report the mapping of a jitdump file as it is made. */
static void search_for_dump(struct generated_code *code)
{
    AUTO(procfs_maps_free) struct procfs_maps maps = {0};
    procfs_read_maps(code->pid, &maps);
    VECTOR_EACH (mapping, &maps.mappings)
        generated_adopt_dump(code, mapping->path);
}

/* Returns whether code has been described since the last settling. */
static bool refresh(struct generated_code *code, bool must_search)
{
    int64_t now = clock_now();
    if (!code->has_map && (must_search || now - code->searched_at > SEARCH_INTERVAL)) {
        code->searched_at = now;
        search_for_map(code);
    }
    code->refreshed_at = code->is_past ? INT64_MAX : now;
    code->has_news |= jit_symbols_refresh(code->symbols, now);
    return code->has_news;
}

static uint32_t mapping_for(struct generated_code *code, struct catalog *catalog, bool is_named)
{
    uint32_t *id = &code->mapping_ids[is_named];
    if (*id == NO_ID)
        *id = catalog_add_mapping(catalog, pseudo_mapping(is_named ? "[jit]" : "[anon]"));
    return *id;
}

static void catch_up(struct generated_code *code, int64_t time)
{
    if (!code->symbols) {
        start(code);
        if (!code->is_past)
            search_for_dump(code);
    }
    if (time > code->refreshed_at)
        refresh(code, false);
}

void generated_name(struct generated_code *code, struct batch *batch, uint32_t frame_id,
                    uint64_t address)
{
    struct symbol_info info;
    uint64_t code_id;
    int64_t now = clock_now();
    catch_up(code, now);
    if (jit_symbols_lookup(code->symbols, address, now, &info, &code_id))
        naming_add(batch, frame_id, &info);
}

uint32_t generated_frame(struct generated_code *code, struct catalog *catalog, uint64_t address,
                         int64_t time)
{
    catch_up(code, time);
    struct symbol_info info;
    struct {
        uint64_t address, code_id;
    } key = {address, 0};
    bool is_named = jit_symbols_lookup(code->symbols, address, time, &info, &key.code_id), added;
    uint32_t index = intern_bytes(&code->keys, &key, sizeof key, &added);
    if (!added)
        return code->frame_ids.items[index];

    uint32_t mapping_id = mapping_for(code, catalog, code->has_map || code->has_dump);
    uint32_t frame_id =
        catalog_add_frame(catalog, (struct frame_row){.mapping_id = mapping_id, .rel_pc = address});
    vector_push(&code->frame_ids, frame_id);
    if (is_named)
        naming_add(catalog_batch(catalog), frame_id, &info);
    else
        vector_push(&code->unnamed, {frame_id, address, time});
    return frame_id;
}

void generated_settle(struct generated_code *code, struct catalog *catalog)
{
    if (code->frame_ids.count == 0)
        return;
    bool has_news = refresh(code, true);
    code->has_news = false;
    uint64_t skipped = jit_symbols_skipped(code->symbols);
    catalog_count(catalog, STAT_SKIPPED_RECORDS, (int64_t)(skipped - code->skipped));
    code->skipped = skipped;
    if (!code->has_map && !code->has_dump && code->frame_ids.count >= FRAMES_WORTH_A_NOTE)
        catalog_passing_note(
            catalog, "anonymous code",
            "[anon] is generated code that had no perf map when it ran. To name it: node "
            "--perf-basic-prof; java -XX:+PreserveFramePointer "
            "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit.");
    if (!has_news)
        return;
    size_t kept = 0;
    VECTOR_EACH (frame, &code->unnamed) {
        struct symbol_info info;
        uint64_t code_id;
        if (jit_symbols_lookup(code->symbols, frame->address, frame->time, &info, &code_id))
            naming_add(catalog_batch(catalog), frame->frame_id, &info);
        else
            code->unnamed.items[kept++] = *frame;
    }
    code->unnamed.count = kept;
    const char *complaint = jit_symbols_complaint(code->symbols);
    if (complaint)
        catalog_passing_note(catalog, "jit", "%s", complaint);
}

void generated_turn(struct generated_code *code, const struct turn *turn)
{
    for (size_t i = 0; i < COUNT_OF(code->mapping_ids); i++)
        code->mapping_ids[i] = turn_find(&turn->mappings, code->mapping_ids[i]);
    interner_free(&code->keys);
    vector_free(&code->frame_ids);
    vector_free(&code->unnamed);
    if (code->symbols)
        jit_symbols_forget_replaced(code->symbols, turn->time);
}
