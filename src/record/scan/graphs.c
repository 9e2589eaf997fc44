#include "record/scan/graphs.h"

#include "base/clock.h"
#include "derive/graph.h"
#include "record/scan/scan.h"

struct graphs {
    struct part part;
    struct tracker *tracker;
    const struct heap_books *books;
    struct variables variables;
    struct map standstills; /* by pid */
    struct map exited;      /* the pids of processes that were held as they exited */
    VECTOR(struct heap_graph *) unanalysed;
    bool is_recording;
};

static void let_go(struct graphs *graphs, uint64_t pid)
{
    AUTO_FREE struct standstill *standstill = map_pointer(&graphs->standstills, pid);
    if (standstill)
        standstill_end(standstill);
    map_remove(&graphs->standstills, pid);
}

static const struct heap_ledger *ledger_of(const struct graphs *graphs,
                                           const struct process *process)
{
    return heap_ledger_find(graphs->books, process->row.id);
}

static void on_hold(struct part *part, struct process *process, struct hold *hold)
{
    struct graphs *graphs = (struct graphs *)part;
    uint64_t pid = (uint64_t)process->row.pid;
    if (!graphs->is_recording || map_find(&graphs->exited, pid) ||
        (!hold->waiter && !ledger_of(graphs, process)))
        return;
    union map_value *standstill = map_insert(&graphs->standstills, pid, NULL);
    if (!standstill->pointer) {
        standstill->pointer = NEW(struct standstill);
        /* The timer sampler tells of a library only once its code is on a stack. */
        space_read_from_procfs(process->space);
    }
    hold->is_put_off |= !standstill_extend(standstill->pointer, process->space, hold->can_wait);
}

static void make_graph(struct graphs *graphs, const struct scan_subject *subject)
{
    struct catalog *catalog = tracker_catalog(graphs->tracker);
    int pid = (int)subject->process->row.pid;
    struct heap_graph *graph = graph_new(subject->process->row.id, clock_now());
    struct error *error = scan_process(subject, graph);
    if (error) {
        catalog_note(catalog, "heap graph", "No heap graph was made of process %d: %s.", pid,
                     error->message);
        error_free(error);
        graph_free(graph);
        return;
    }
    if (subject->standstill->running > 0)
        catalog_note(catalog, "heap graph threads",
                     "Threads of process %d ran on while its heap was scanned, as ptrace could not "
                     "stop them (%s). Blocks that they were using may seem lost.",
                     pid, strerror(subject->standstill->cause));
    if (subject->standstill->allocating > 0)
        catalog_note(catalog, "heap graph allocating",
                     "Process %d was scanned in the middle of an allocation. If that was a "
                     "realloc, blocks that only the moved one holds may seem lost.",
                     pid);
    vector_push(&graphs->unanalysed, graph);
}

static void on_held(struct part *part, struct process *process, const struct hold *hold)
{
    struct graphs *graphs = (struct graphs *)part;
    uint64_t pid = (uint64_t)process->row.pid;
    struct standstill *standstill = map_pointer(&graphs->standstills, pid);
    const struct heap_ledger *ledger = ledger_of(graphs, process);
    if (hold->is_exit)
        map_insert(&graphs->exited, pid, NULL);
    if (standstill && ledger) {
        VECTOR_EACH (thread, &standstill->threads) {
            if (thread->tid == hold->waiter)
                standstill_leave_exit(thread, process->space);
        }
        make_graph(graphs, &(struct scan_subject){tracker_census(graphs->tracker), process, ledger,
                                                  standstill, &graphs->variables});
    }
    let_go(graphs, pid);
}

/* The analysis is put off until here, where the processes have been let go. */
static void commit(struct part *part, int64_t time)
{
    (void)time;
    struct graphs *graphs = (struct graphs *)part;
    VECTOR_EACH (graph, &graphs->unanalysed)
        graph_submit(tracker_catalog(graphs->tracker), *graph);
    graphs->unanalysed.count = 0;
}

static void on_thread_end(struct part *part, struct thread *thread, int64_t time)
{
    (void)time;
    struct graphs *graphs = (struct graphs *)part;
    uint64_t pid = (uint64_t)thread->process->row.pid;
    if (!thread_is_alone(thread))
        return;
    if (graphs->is_recording && !map_find(&graphs->exited, pid))
        catalog_note(tracker_catalog(graphs->tracker), "heap graph at exit",
                     "Process %d, and maybe others, has no heap graph of its end. Such a process "
                     "was killed, ended in daemon() or by a bare system call, had no agent, was "
                     "in a PID namespace or sandbox of its own, or was Python 3.10 with threads.",
                     (int)pid);
    map_remove(&graphs->exited, pid);
    let_go(graphs, pid);
}

static void set_recording(struct part *part, int64_t time, bool on)
{
    (void)time;
    ((struct graphs *)part)->is_recording = on;
}

static void free_graphs(struct part *part)
{
    struct graphs *graphs = (struct graphs *)part;
    for (const struct map_entry *entry; (entry = map_next(&graphs->standstills, NULL));)
        let_go(graphs, entry->key);
    VECTOR_EACH (graph, &graphs->unanalysed)
        graph_free(*graph);
    vector_free(&graphs->unanalysed);
    variables_free(&graphs->variables);
    map_free(&graphs->standstills);
    map_free(&graphs->exited);
    free(graphs);
}

struct part *graphs_part_new(const struct record_options *options, struct tracker *tracker,
                             const struct heap_books *books)
{
    static const struct part_methods methods = {.set_recording = set_recording,
                                                .on_hold = on_hold,
                                                .on_held = on_held,
                                                .on_thread_end = on_thread_end,
                                                .commit = commit,
                                                .free = free_graphs};
    if (!options->heap_graph || !books)
        return NULL;
    struct graphs *graphs = NEW(struct graphs);
    *graphs = (struct graphs){.part = {.methods = &methods}, .tracker = tracker, .books = books};
    return &graphs->part;
}
