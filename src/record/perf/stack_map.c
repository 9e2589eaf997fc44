#include "record/perf/stack_map.h"

#include <errno.h>
#include <sys/uio.h>

enum { MOST_RANGES = 4096, FIRST_REACH = 512 * 1024, SPARE_REACH = 64 * 1024 };

void stack_map_init(struct stack_map *map)
{
    *map = (struct stack_map){.lock = PTHREAD_RWLOCK_INITIALIZER};
}

void stack_map_free(struct stack_map *map)
{
    vector_free(&map->ranges);
}

static struct stack_range *range_at(struct stack_map *map, pid_t pid, uint64_t sp)
{
    VECTOR_EACH (range, &map->ranges) {
        if (range->pid == pid && sp >= range->low && sp < range->high)
            return range;
    }
    return NULL;
}

size_t stack_map_depth(struct stack_map *map, pid_t pid, uint64_t sp)
{
    pthread_rwlock_rdlock(&map->lock);
    const struct stack_range *range = range_at(map, pid, sp);
    size_t depth = range ? LEAST(range->high - sp, range->reach) : 0;
    pthread_rwlock_unlock(&map->lock);
    return depth;
}

void stack_map_forget(struct stack_map *map, pid_t pid, uint64_t sp)
{
    pthread_rwlock_wrlock(&map->lock);
    struct stack_range *range = range_at(map, pid, sp);
    if (range)
        *range = map->ranges.items[--map->ranges.count];
    pthread_rwlock_unlock(&map->lock);
}

/* The reach grows at once and shrinks slowly, as depths vary from sample to sample. */
void stack_map_adjust(struct stack_map *map, pid_t pid, uint64_t sp, uint64_t used, bool ran_out)
{
    pthread_rwlock_wrlock(&map->lock);
    struct stack_range *range = range_at(map, pid, sp);
    bool is_outgrown = range && ran_out && range->high - sp <= range->reach;
    if (range && !is_outgrown) {
        uint64_t wanted = ran_out ? 2 * range->reach : used + used / 4 + SPARE_REACH;
        uint64_t shrunk = range->reach - range->reach / 64;
        range->reach = LEAST(GREATEST(wanted, shrunk), (uint64_t)DEEPEST_STACK);
    }
    pthread_rwlock_unlock(&map->lock);
    if (is_outgrown)
        stack_map_forget(map, pid, sp);
}

static bool find_range(pid_t pid, uint64_t sp, struct stack_range *range)
{
    AUTO(procfs_maps_free) struct procfs_maps maps = {0};
    procfs_read_maps(pid, &maps);
    VECTOR_EACH (mapping, &maps.mappings) {
        *range = (struct stack_range){pid, mapping->start, mapping->end, FIRST_REACH};
        /* The first thread's stack grows. */
        if (strcmp(mapping->path, "[stack]") == 0 && range->high - range->low < DEEPEST_STACK)
            range->low = range->high - DEEPEST_STACK;
        if (sp >= range->low && sp < range->high)
            return true;
    }
    return false;
}

bool stack_map_learn(struct stack_map *map, struct task_id task, uint64_t sp)
{
    uint64_t word;
    if (stack_map_depth(map, task.pid, sp))
        return true;
    if (process_read(task.tid, sp, &word, sizeof word) == 0)
        return errno != EPERM && errno != ENOSYS;
    struct stack_range range;
    if (!find_range(task.pid, sp, &range))
        return true;
    pthread_rwlock_wrlock(&map->lock);
    if (map->ranges.count == MOST_RANGES)
        map->ranges.count = 0;
    vector_push(&map->ranges, range);
    pthread_rwlock_unlock(&map->lock);
    return true;
}

bool stack_read(pid_t tid, uint64_t sp, uint8_t *bytes, size_t depth, size_t copied)
{
    struct iovec local[] = {{bytes + copied, depth - copied}, {bytes, copied}};
    struct iovec remote[] = {{(void *)(sp + copied), depth - copied}, {(void *)sp, copied}};
    return process_vm_readv(tid, local, 2, remote, 2, 0) == (ssize_t)depth;
}
