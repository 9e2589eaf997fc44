#include "record/timer/tasks.h"

#include "base/clock.h"
#include "base/file.h"

/* An exec that has not failed by then has worked. */
#define EXEC_PATIENCE (100 * MILLISECOND)

enum {
    /* Above every id that Linux gives. */
    FIRST_MADE_UP_ID = 5000000,
    MADE_UP_IDS = 1000000000,
};

static uint64_t key_of(struct wire_task task)
{
    return map_pair(task.pid_space, (uint32_t)task.pid);
}

static struct agent_process *find_live(const struct tasks *tasks, struct wire_task task)
{
    struct agent_process *process = map_pointer(&tasks->processes, key_of(task));
    return process && !process->has_ended ? process : NULL;
}

bool tasks_know_process(const struct tasks *tasks, struct wire_task task)
{
    return map_find(&tasks->processes, key_of(task));
}

/* The ids of another PID namespace would clash with ours. */
static pid_t id_for_tracker(struct tasks *tasks, uint32_t pid_space, int32_t id)
{
    if (pid_space == 0)
        return id;
    if (tasks->made_up_ids == 0) {
        catalog_note(tasks->gaps.catalog, "timer-pid-namespace",
                     "Processes and threads in another PID namespace have made-up ids, from %d up.",
                     FIRST_MADE_UP_ID);
    }
    tasks->made_up_ids = tasks->made_up_ids % MADE_UP_IDS + 1;
    return FIRST_MADE_UP_ID + tasks->made_up_ids - 1;
}

/* That thread if it lives, or else any of its process. */
static const struct agent_thread *find_parent(const struct tasks *tasks, struct wire_task parent)
{
    const struct agent_process *process = find_live(tasks, parent);
    if (!process || process->threads.count == 0)
        return NULL;
    const struct agent_thread *thread = map_pointer(&process->threads, (uint32_t)parent.tid);
    return thread ? thread : map_next(&process->threads, NULL)->value.pointer;
}

static struct agent_thread *add_thread(struct tasks *tasks, struct agent_process *process,
                                       int32_t tid, const struct agent_thread *parent)
{
    struct agent_thread *thread = NEW(struct agent_thread);
    thread->id.pid = process->pid;
    thread->id.tid = tid == process->task.pid ? process->pid
                                              : id_for_tracker(tasks, process->task.pid_space, tid);
    map_insert(&process->threads, (uint32_t)tid, NULL)->pointer = thread;
    if (parent)
        tracker_fork(tasks->tracker, tasks->now, thread->id, parent->id);
    return thread;
}

static void free_thread(struct agent_thread *thread)
{
    vector_free(&thread->stack);
    free(thread);
}

static void forget_threads(struct agent_process *process)
{
    MAP_EACH (entry, &process->threads)
        free_thread(entry->value.pointer);
    map_free(&process->threads);
    process->threads = (struct map){0};
}

static void free_process(struct agent_process *process)
{
    forget_threads(process);
    free(process->next_program);
    free(process);
}

static void switch_program(struct tasks *tasks, struct agent_process *process, const char *name)
{
    snprintf(process->name, sizeof process->name, "%s", name);
    tracker_exec(tasks->tracker, tasks->now, process->pid, process->name);
    forget_threads(process);
    add_thread(tasks, process, process->task.pid, NULL);
    free(TAKE(process->next_program));
}

static void give_up_on_agent(struct tasks *tasks, struct agent_process *process)
{
    gaps_note(&tasks->gaps, (enum gap)process->obstacle, process->next_program);
    switch_program(tasks, process, path_basename(process->next_program));
}

static void end_process(struct tasks *tasks, struct agent_process *process)
{
    if (process->next_program)
        give_up_on_agent(tasks, process);
    MAP_EACH (entry, &process->threads) {
        const struct agent_thread *thread = entry->value.pointer;
        tracker_exit(tasks->tracker, tasks->now, thread->id);
    }
    forget_threads(process);
    process->has_ended = true;
}

static void remove_process(struct tasks *tasks, struct agent_process *process)
{
    end_process(tasks, process);
    map_remove(&tasks->processes, key_of(process->task));
    free_process(process);
}

/* Takes the place of an earlier one with that pid. `parent` may be NULL. */
static struct agent_process *add_process(struct tasks *tasks, struct wire_task task,
                                         const struct wire_task *parent)
{
    struct agent_process *process = map_pointer(&tasks->processes, key_of(task));
    if (process)
        remove_process(tasks, process);
    const struct agent_thread *parent_thread = parent ? find_parent(tasks, *parent) : NULL;
    process = NEW(struct agent_process);
    process->task = task;
    process->pid = id_for_tracker(tasks, task.pid_space, task.pid);
    if (parent_thread)
        memcpy(process->name, find_live(tasks, *parent)->name, sizeof process->name);
    add_thread(tasks, process, task.pid, parent_thread);
    map_insert(&tasks->processes, key_of(task), NULL)->pointer = process;
    return process;
}

void tasks_free(struct tasks *tasks)
{
    MAP_EACH (entry, &tasks->processes)
        free_process(entry->value.pointer);
    map_free(&tasks->processes);
}

struct agent_process *tasks_process(struct tasks *tasks, struct wire_task task)
{
    return tasks_know_process(tasks, task) ? find_live(tasks, task)
                                           : add_process(tasks, task, NULL);
}

static struct agent_thread *thread_made_by(struct tasks *tasks, struct wire_task task,
                                           int32_t parent_tid)
{
    struct agent_process *process = tasks_process(tasks, task);
    if (!process)
        return NULL;
    struct agent_thread *thread = map_pointer(&process->threads, (uint32_t)task.tid);
    if (thread)
        return thread;
    struct wire_task parent = {task.pid_space, task.pid, parent_tid};
    return add_thread(tasks, process, task.tid,
                      task.tid == task.pid ? NULL : find_parent(tasks, parent));
}

struct agent_thread *tasks_thread(struct tasks *tasks, struct wire_task task)
{
    return thread_made_by(tasks, task, task.pid);
}

/* A thread may be known already, because its maker has named it. */
void tasks_fork(struct tasks *tasks, struct wire_task task, struct wire_task parent)
{
    if (task.tid == task.pid)
        add_process(tasks, task, &parent);
    else
        thread_made_by(tasks, task, parent.tid);
}

/* The exec is the first that is heard of a child of vfork or posix_spawn. */
static struct agent_process *process_at_exec(struct tasks *tasks, struct wire_task task,
                                             struct wire_task parent)
{
    struct agent_process *process = find_live(tasks, task);
    return process ? process : add_process(tasks, task, &parent);
}

void tasks_expect_program(struct tasks *tasks, struct wire_task task, struct wire_task parent,
                          const char *path, enum wire_obstacle obstacle)
{
    struct agent_process *process = process_at_exec(tasks, task, parent);
    free(process->next_program);
    process->next_program = mem_strdup(path);
    process->obstacle = obstacle;
    process->exec_time = tasks->now;
}

void tasks_cancel_program(struct tasks *tasks, struct wire_task task)
{
    struct agent_process *process = find_live(tasks, task);
    if (process)
        free(TAKE(process->next_program));
}

void tasks_begin_program(struct tasks *tasks, struct wire_task task, struct wire_task parent,
                         const char *name)
{
    switch_program(tasks, process_at_exec(tasks, task, parent), name);
}

void tasks_end_thread(struct tasks *tasks, struct wire_task task)
{
    struct agent_process *process = find_live(tasks, task);
    struct agent_thread *thread =
        process ? map_pointer(&process->threads, (uint32_t)task.tid) : NULL;
    if (!thread)
        return;
    tracker_exit(tasks->tracker, tasks->now, thread->id);
    map_remove(&process->threads, (uint32_t)task.tid);
    free_thread(thread);
}

void tasks_end_process(struct tasks *tasks, struct wire_task task)
{
    struct agent_process *process = find_live(tasks, task);
    if (process)
        end_process(tasks, process);
}

void tasks_poll(struct tasks *tasks, bool (*is_gone)(int32_t pid))
{
    MAP_EACH (entry, &tasks->processes) {
        struct agent_process *process = entry->value.pointer;
        if (!process->gone_at &&
            (process->task.pid_space ? process->has_ended : is_gone(process->task.pid)))
            process->gone_at = clock_now();
    }
}

void tasks_settle(struct tasks *tasks, int64_t horizon)
{
    AUTO_VECTOR VECTOR(struct agent_process *) gone = {0};
    MAP_EACH (entry, &tasks->processes) {
        struct agent_process *process = entry->value.pointer;
        if (process->next_program && process->obstacle != WIRE_NO_OBSTACLE &&
            process->exec_time < horizon - EXEC_PATIENCE)
            give_up_on_agent(tasks, process);
        if (process->gone_at && process->gone_at < horizon)
            vector_push(&gone, process);
    }
    VECTOR_EACH (process, &gone) {
        if (tasks->now < (*process)->gone_at)
            tasks->now = (*process)->gone_at;
        remove_process(tasks, *process);
    }
}
