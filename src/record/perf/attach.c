#include "record/perf/attach.h"

#include <errno.h>
#include <unistd.h>

/* A thread that starts during a round may or may not have inherited the events, so it gets its own
 * in the next. Where threads start without pause, the last round's have all but surely inherited.
 */
enum { MOST_ROUNDS = 4 };

static void list_processes(pid_t root, pid_list *family)
{
    AUTO_VECTOR pid_list all = {0};
    procfs_list("/proc", &all);
    AUTO_FREE pid_t *parents = mem_alloc(all.count, sizeof *parents);
    VECTOR_EACH (pid, &all) {
        struct task_stat stat;
        if (*pid != getpid() && *pid != root && procfs_stat(*pid, 0, &stat))
            parents[pid - all.items] = stat.parent;
    }
    vector_push(family, root);
    for (size_t next = 0; next < family->count; next++) {
        VECTOR_EACH (pid, &all) {
            if (parents[pid - all.items] == family->items[next])
                vector_push(family, *pid);
        }
    }
}

task_list attach_list_tasks(pid_t root)
{
    task_list tasks = {0};
    AUTO_VECTOR pid_list family = {0};
    list_processes(root, &family);
    VECTOR_EACH (pid, &family) {
        AUTO_VECTOR pid_list threads = {0};
        procfs_list(procfs_path(*pid, 0, "task").text, &threads);
        VECTOR_EACH (tid, &threads)
            vector_push(&tasks, {*pid, *tid});
    }
    return tasks;
}

static struct error *attach_task(struct event_set *set, const ring_list *rings, pid_t root,
                                 struct task_id task, struct tracker *tracker)
{
    int cause = event_set_attach(set, rings, task.tid);
    bool is_refusal = cause == EACCES || cause == EPERM;
    if (cause == 0)
        tracker_adopt(tracker, task);
    else if (is_refusal && task.pid == root)
        return error_new(
            "it belongs to another user or has made itself undumpable; run tare as root");
    else if (is_refusal)
        catalog_note(tracker_catalog(tracker), "attach",
                     "Process %d belongs to another user, and was not recorded.", task.pid);
    else if (cause == EMFILE)
        return error_errno(cause, "each thread takes a descriptor for each CPU (raise ulimit -Hn)");
    else if (cause != ESRCH)
        return error_errno(cause, "thread %d", task.tid);
    return NULL;
}

struct error *attach_all(struct event_set *set, const ring_list *rings, pid_t root,
                         struct tracker *tracker)
{
    AUTO(map_free) struct map seen = {0};
    bool found_new = true;
    for (int round = 0; found_new && round < MOST_ROUNDS; round++) {
        found_new = false;
        AUTO_VECTOR task_list tasks = attach_list_tasks(root);
        VECTOR_EACH (task, &tasks) {
            bool is_new;
            map_insert(&seen, (uint32_t)task->tid, &is_new);
            if (is_new)
                TRY(attach_task(set, rings, root, *task, tracker));
            found_new |= is_new;
        }
    }
    if (!census_process(tracker_census(tracker), root))
        return error_new("it has ended, or /proc does not show it");
    return NULL;
}
