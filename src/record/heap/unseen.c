#include "record/heap/unseen.h"

#include "base/file.h"
#include "record/heap/allocators.h"
#include "record/link/gaps.h"

#include <string.h>

#define LINK_OR_REPORT                                                                             \
    "Link it as a shared library that serves malloc, or have it report to a named heap "           \
    "(TARE_HEAP_ALLOC in tare.h)."

enum { MOST_ENVIRONMENT_BYTES = 4 << 20 };

/* A note is "In NAMES, " and this. */
static const struct {
    const char *topic, *text;
} explanations[ALLOCATORS] = {
    [ALLOCATOR_OWN_MALLOC] = {"heap-unseen-malloc",
                              "malloc is defined in the executable, so its calls were not "
                              "seen. " LINK_OR_REPORT},
    [ALLOCATOR_JEMALLOC] = {"heap-unseen-jemalloc",
                            "jemalloc is built in, so its calls were not seen. " LINK_OR_REPORT},
    [ALLOCATOR_TCMALLOC] = {"heap-unseen-tcmalloc",
                            "tcmalloc is built in, so its calls were not seen. " LINK_OR_REPORT},
    [ALLOCATOR_MIMALLOC] = {"heap-unseen-mimalloc",
                            "mimalloc is built in, so its calls were not seen. " LINK_OR_REPORT},
    [ALLOCATOR_OWN_INTERFACE] = {"heap-unseen-interface",
                                 "calls of an allocator's own functions (mallocx, tc_malloc, "
                                 "mi_malloc) were not seen. Call malloc, or report them to a named "
                                 "heap (TARE_HEAP_ALLOC in tare.h)."},
    [ALLOCATOR_SANITIZER] = {"heap-unseen-sanitizer",
                             "a sanitizer has its own allocator, so some or all calls were not "
                             "seen. Record a build without it."},
    [ALLOCATOR_GO] = {"heap-unseen-go", "Go's runtime has its own allocator, so Go's objects were "
                                        "not seen. Its heap profile (runtime/pprof) has them."},
    [ALLOCATOR_JVM] = {"heap-unseen-jvm",
                       "the JVM has its own heap, so Java's objects were not seen. Dump them with "
                       "jcmd PID GC.heap_dump FILE, and run tare report retained FILE."},
    [ALLOCATOR_V8] = {"heap-unseen-v8", "V8 has its own heap, so JavaScript's objects were not "
                                        "seen. node --heap-prof has them."},
    [ALLOCATOR_PYTHON] = {"heap-unseen-python",
                          "Python's objects of up to 512 bytes were not seen, unless it ran with "
                          "PYTHONMALLOC=malloc: they come from its own allocator, pymalloc."},
};

struct unseen {
    struct part part;
    struct census *census;
    struct map examined; /* the keys of modules */
    size_t known_keys;
    struct gap_tally tallies[ALLOCATORS];
};

/* A process that is gone most likely had tare's environment. */
static bool python_uses_malloc(pid_t pid)
{
    static const char prefix[] = "PYTHONMALLOC=";
    AUTO_FREE char *entries = NULL;
    size_t size = 0;
    error_free(
        file_read(procfs_path(pid, 0, "environ").text, MOST_ENVIRONMENT_BYTES, &entries, &size));
    const char *choice = size ? NULL : getenv("PYTHONMALLOC");
    for (size_t at = 0; at < size && !choice; at += strlen(entries + at) + 1) {
        if (strncmp(entries + at, prefix, sizeof prefix - 1) == 0)
            choice = entries + at + sizeof prefix - 1;
    }
    return choice && strncmp(choice, "malloc", strlen("malloc")) == 0;
}

static void examine_module(struct unseen *unseen, const struct module *module, pid_t pid)
{
    const char *path = module->file->path;
    unsigned found = allocators_in(&module->binary, path);
    for (enum allocator allocator = 0; allocator < ALLOCATORS; allocator++) {
        if (!(found & 1U << allocator) ||
            (allocator == ALLOCATOR_PYTHON && python_uses_malloc(pid)))
            continue;
        AUTO_FREE char *names = gap_tally_add(&unseen->tallies[allocator], path);
        if (names)
            catalog_note(unseen->census->catalog, explanations[allocator].topic, "In %s, %s", names,
                         explanations[allocator].text);
    }
}

static void examine_process(struct unseen *unseen, const struct process *process)
{
    VECTOR_EACH (region, &process->space->regions) {
        bool is_new = false;
        if (region->module && !region->module->problem)
            map_insert(&unseen->examined, region->module->key, &is_new);
        if (is_new)
            examine_module(unseen, region->module, (pid_t)process->row.pid);
    }
}

static void drained(struct part *part, int64_t horizon)
{
    (void)horizon;
    struct unseen *unseen = (struct unseen *)part;
    if (unseen->known_keys == unseen->census->modules.by_key.count)
        return;
    unseen->known_keys = unseen->census->modules.by_key.count;
    MAP_EACH (entry, &unseen->census->processes)
        examine_process(unseen, entry->value.pointer);
}

static void on_exec(struct part *part, struct process *process, int64_t time)
{
    (void)time;
    examine_process((struct unseen *)part, process);
}

static void on_thread_end(struct part *part, struct thread *thread, int64_t time)
{
    if (thread_is_alone(thread))
        on_exec(part, thread->process, time);
}

static void turn(struct part *part, struct turn *turn)
{
    if (turn->module_keys_changed)
        map_free(&((struct unseen *)part)->examined);
}

static void free_part(struct part *part)
{
    map_free(&((struct unseen *)part)->examined);
    free(part);
}

struct part *unseen_part_new(struct tracker *tracker)
{
    static const struct part_methods methods = {.drained = drained,
                                                .on_exec = on_exec,
                                                .on_thread_end = on_thread_end,
                                                .turn = turn,
                                                .free = free_part};
    struct unseen *unseen = NEW(struct unseen);
    unseen->part.methods = &methods;
    unseen->census = tracker_census(tracker);
    return &unseen->part;
}
