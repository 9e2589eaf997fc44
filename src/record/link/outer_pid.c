#include "record/link/outer_pid.h"

#include "base/procfs.h"
#include "wire/kernel.h"

#include <sys/stat.h>

pid_t outer_pid(struct wire_task task)
{
    AUTO_VECTOR pid_list pids = {0};
    procfs_list("/proc", &pids);
    /* It is new, so it is likely to be near the end. */
    for (size_t i = pids.count; i-- > 0;) {
        struct stat space;
        if (stat(procfs_path(pids.items[i], 0, "ns/pid").text, &space) == 0 &&
            space.st_ino == task.pid_space && procfs_inner_id(pids.items[i], -1) == task.pid)
            return pids.items[i];
    }
    return 0;
}

pid_t outer_tid(pid_t pid, int32_t inner_tid)
{
    AUTO_VECTOR pid_list tids = {0};
    procfs_list(procfs_path(pid, 0, "task").text, &tids);
    for (size_t i = tids.count; i-- > 0;) {
        if (procfs_inner_id(tids.items[i], -1) == inner_tid)
            return tids.items[i];
    }
    return 0;
}

struct wire_task inner_task(pid_t pid)
{
    struct stat space;
    pid_t inner = procfs_inner_id(pid, 0);
    if (stat(procfs_path(pid, 0, "ns/pid").text, &space) != 0 ||
        space.st_ino == kernel_pid_space() || !inner)
        return (struct wire_task){0, pid, pid};
    return (struct wire_task){(uint32_t)space.st_ino, inner, inner};
}
