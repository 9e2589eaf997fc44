#include "record/perf/python_catch.h"

#include "stacks/walker.h"

#include <sched.h>

void python_targets_init(struct python_targets *targets)
{
    *targets = (struct python_targets){.lock = PTHREAD_MUTEX_INITIALIZER};
}

void python_targets_free(struct python_targets *targets)
{
    vector_free(&targets->list);
}

void python_targets_update(struct python_targets *targets, const struct census *census)
{
    if (!census->python.reads_from_outside)
        return;
    pthread_mutex_lock(&targets->lock);
    targets->list.count = 0;
    MAP_EACH (entry, &census->processes) {
        const struct process *process = entry->value.pointer;
        if (process->python.is_read_from_outside)
            vector_push(&targets->list, {(pid_t)process->row.pid, process->python.remote});
    }
    pthread_mutex_unlock(&targets->lock);
}

static bool find(struct python_targets *targets, pid_t pid, struct python_remote *remote)
{
    bool is_found = false;
    pthread_mutex_lock(&targets->lock);
    VECTOR_EACH (target, &targets->list) {
        if (target->pid == pid && remote)
            *remote = target->remote;
        is_found |= target->pid == pid;
    }
    pthread_mutex_unlock(&targets->lock);
    return is_found;
}

bool python_targets_hold(struct python_targets *targets, pid_t pid)
{
    return find(targets, pid, NULL);
}

/* By chance, in a way that the catcher and the drain agree on. */
bool python_catch_picks(const struct perf_sample *sample)
{
    uint64_t hash = (uint64_t)sample->time * UINT64_C(0x9e3779b97f4a7c15);
    hash = (hash ^ hash >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return (hash >> 40) % PYTHON_CATCH_STRIDE == 0;
}

/* A thread that belongs to the caller's CPU is not running. But a catcher that is late gets its
 * turn when the thread blocks, and the places where it does must not be favoured. */
static bool was_interrupted(struct task_id task, bool is_prompt)
{
    struct task_stat stat;
    return procfs_stat(task.pid, task.tid, &stat) && stat.cpu == sched_getcpu() &&
           (is_prompt || stat.state == 'R');
}

/* How often it has been given a CPU; 0 if the kernel does not say. */
static int64_t count_arrivals(struct task_id task)
{
    struct schedule schedule;
    return procfs_schedule(task.pid, task.tid, &schedule) ? schedule.arrivals : 0;
}

/* The address above the last byte of the stack that differs from the sample's copy. */
static uint64_t find_change(const struct perf_sample *sample)
{
    uint64_t sp = sample->registers.value[UNWIND_SP];
    size_t size = sample->copy_size;
    AUTO_FREE uint8_t *bytes = mem_resize(NULL, size + 1, 1);
    if (process_read(sample->task.tid, sp, bytes, size) != size)
        return UINT64_MAX;
    while (size > 0 && bytes[size - 1] == sample->copy[size - 1])
        size--;
    return sp + size;
}

struct python_reading *python_catch(struct python_targets *targets,
                                    const struct perf_sample *sample, bool is_prompt)
{
    struct python_remote remote;
    if (!python_catch_picks(sample) || !find(targets, sample->task.pid, &remote))
        return NULL;
    int64_t arrivals = count_arrivals(sample->task);
    if (arrivals == 0 || !was_interrupted(sample->task, is_prompt))
        return NULL;
    /* It may have gone deeper since. */
    const uint64_t depth_since = 16 << 10;
    struct python_thread thread = {sample->task.tid,
                                   sample->registers.value[UNWIND_SP] - depth_since,
                                   depth_since + sample->copy_size};
    struct python_reading *reading = NEW(struct python_reading);
    python_remote_read(&remote, thread, MOST_FRAMES, reading);
    reading->changed_below = find_change(sample);
    if (count_arrivals(sample->task) == arrivals)
        return reading;
    python_catch_free(reading);
    return NULL;
}

void python_catch_free(struct python_reading *reading)
{
    if (reading)
        python_reading_free(reading);
    free(reading);
}
