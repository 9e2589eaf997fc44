#include "record/stages/slate.h"

#include "base/procfs.h"
#include "record/link/outer_pid.h"
#include "record/link/shared_memory.h"
#include "wire/kernel.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <unistd.h>

enum {

    SHARE_OF_ADDRESS_LIMIT = 32,
    TIMELINE_BACKLOG = 768, /* 48 MiB, or 1.5 million spans */
    BACKLOG_PER_CPU = 128,
    MOST_GENERATIONS = 1024,
};

static size_t bytes_of(uint32_t block_count)
{
    return (size_t)block_count * WIRE_BLOCK_BYTES + WIRE_SLATE_ODD_BYTES;
}

/* Only the blocks in use take memory, but all take addresses: in the program too, as it starts. */
static uint32_t affordable_blocks(void)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &limit);
    uint32_t count = WIRE_MOST_BLOCKS;
    while (count > WIRE_FEWEST_BLOCKS && bytes_of(count) > limit.rlim_cur / SHARE_OF_ADDRESS_LIMIT)
        count /= 2;
    return count;
}

/* Has the kernel clear `recorder` if this thread dies. A pthread mutex would do that too, but it
 * keeps its pointers where the program could change them. */
static bool watch_for_death(struct slate *slate)
{
    size_t size;
    slate->watched.next = &slate->watch.list;
    slate->watch = (struct robust_list_head){
        .list.next = &slate->watched,
        .futex_offset = (long)((uintptr_t)&slate->shared->recorder - (uintptr_t)&slate->watched)};
    return syscall(SYS_get_robust_list, 0, &slate->former_watch, &size) == 0 &&
           syscall(SYS_set_robust_list, &slate->watch, sizeof slate->watch) == 0;
}

/* Without a timeline the recorder hardly touches what waits, so that can be more. */
static uint32_t backlog_for(uint32_t wishes, uint32_t block_count)
{
    uint32_t by_cpus = BACKLOG_PER_CPU * (uint32_t)sysconf(_SC_NPROCESSORS_ONLN);
    uint32_t wanted =
        GREATEST(wishes & WIRE_WANTS_LEVELS ? 0 : by_cpus, (uint32_t)TIMELINE_BACKLOG);
    return LEAST(wanted, block_count / 2);
}

void slate_open(struct slate *slate, uint32_t wishes, enum wire_mode mode)
{
    uint32_t count = affordable_blocks();
    void *memory;
    int id;
    while ((memory = system_v_segment(bytes_of(count), &id)) == MAP_FAILED &&
           count > WIRE_FEWEST_BLOCKS)
        count /= 2;
    if (memory == MAP_FAILED)
        return;
    madvise(memory, bytes_of(count), MADV_DONTFORK);
    madvise(memory, bytes_of(count), MADV_DONTDUMP);
    *slate = (struct slate){.shared = memory,
                            .block_count = count,
                            .backlog_limit = backlog_for(wishes, count),
                            .is_held = mem_alloc(count, sizeof(bool)),
                            .pid_space = kernel_pid_space()};
    slate->is_held[0] = true;
    struct wire_slate *shared = slate->shared;
    shared->version = WIRE_SLATE_VERSION;
    shared->wishes = watch_for_death(slate) ? wishes : wishes & ~WIRE_WANTS_NO_LOSS;
    shared->recorder_in_proc = procfs_own_pid();
    shared->backlog_limit = slate->backlog_limit;
    shared->mode = mode;
    shared->taken[0] = 1;
    shared->magic = WIRE_SLATE_MAGIC;
    shared->recorder = (uint32_t)syscall(SYS_gettid);
}

void slate_leave(struct slate *slate)
{
    if (slate->shared)
        slate->shared->recorder = 0;
}

void slate_close(struct slate *slate)
{
    if (!slate->shared)
        return;
    slate_leave(slate);
    if (slate->former_watch)
        syscall(SYS_set_robust_list, slate->former_watch, sizeof slate->watch);
    shmdt(slate->shared);
    free(slate->is_held);
    map_free(&slate->outer_pids);
    *slate = (struct slate){0};
}

bool slate_hold(struct slate *slate, uint32_t block)
{
    if (block >= slate->block_count || slate->is_held[block])
        return false;
    slate->is_held[block] = true;
    slate->blocks_used = GREATEST(slate->blocks_used, block);
    return true;
}

void slate_release(struct slate *slate, uint32_t block)
{
    slate->is_held[block] = false;
    atomic_fetch_and(&slate->shared->taken[block / 64], ~(UINT64_C(1) << block % 64));
}

void slate_take_fresh(struct slate *slate, block_list *blocks)
{
    for (uint32_t word = 0; word < slate->block_count / 64; word++) {
        _Atomic uint64_t *fresh = &slate->shared->fresh[word];
        for (uint64_t bits = *fresh ? atomic_exchange(fresh, 0) : 0; bits; bits &= bits - 1) {
            uint32_t block = word * 64 + (uint32_t)__builtin_ctzll(bits);
            if (slate_hold(slate, block))
                vector_push(blocks, block);
        }
    }
}

static pid_t look_up(uint64_t question)
{
    return outer_pid((struct wire_task){(uint32_t)question, (int32_t)(question >> 32), 0});
}

static bool is_descendant(pid_t pid)
{
    struct task_stat stat;
    for (int i = 0; i < MOST_GENERATIONS && pid > 0 && procfs_stat(pid, 0, &stat); i++) {
        pid = stat.parent;
        if (pid == getpid())
            return true;
    }
    return false;
}

void slate_answer(struct slate *slate)
{
    for (size_t i = 0; slate->shared && i < WIRE_QUESTIONS; i++) {
        uint64_t question = slate->shared->questions[i];
        if (question <= WIRE_NO)
            continue;
        pid_t pid = look_up(question);
        bool is_recorded = is_descendant(pid);
        if (is_recorded)
            map_insert(&slate->outer_pids, question, NULL)->number = pid;
        atomic_compare_exchange_strong(&slate->shared->questions[i], &question,
                                       is_recorded ? WIRE_YES : WIRE_NO);
    }
}

bool slate_is_foreign(const struct slate *slate, const struct wire_owner *owner)
{
    return owner->pid_space && slate->pid_space && owner->pid_space != slate->pid_space;
}

pid_t slate_outer_pid(struct slate *slate, const struct wire_owner *owner)
{
    if (owner->pid <= 0)
        return 0;
    if (!slate_is_foreign(slate, owner))
        return owner->pid;
    uint64_t question = map_pair((uint32_t)owner->pid, owner->pid_space);
    const union map_value *answer = map_find(&slate->outer_pids, question);
    pid_t pid = answer ? (pid_t)answer->number : look_up(question);
    map_remove(&slate->outer_pids, question);
    return pid;
}
