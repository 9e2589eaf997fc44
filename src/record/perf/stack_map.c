#include "record/perf/stack_map.h"

#include <errno.h>
#include <sys/uio.h>

enum { MOST_RANGES = 4096 };

void stack_map_init(struct stack_map *map)
{
    *map = (struct stack_map){.lock = PTHREAD_RWLOCK_INITIALIZER};
}

void stack_map_free(struct stack_map *map)
{
    vector_free(&map->ranges);
}

size_t stack_map_depth(struct stack_map *map, pid_t pid, uint64_t sp)
{
    uint64_t depth = 0;
    pthread_rwlock_rdlock(&map->lock);
    VECTOR_EACH (range, &map->ranges) {
        if (range->pid == pid && sp >= range->low && sp < range->high)
            depth = range->high - sp;
    }
    pthread_rwlock_unlock(&map->lock);
    return depth < DEEPEST_STACK ? depth : DEEPEST_STACK;
}

static bool find_range(pid_t pid, uint64_t sp, struct stack_range *range)
{
    AUTO(procfs_maps_free) struct procfs_maps maps = {0};
    procfs_read_maps(pid, &maps);
    VECTOR_EACH (mapping, &maps.mappings) {
        *range = (struct stack_range){pid, mapping->start, mapping->end};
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
