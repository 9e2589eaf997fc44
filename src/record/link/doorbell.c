#include "record/link/doorbell.h"

#include "base/file.h"
#include "base/procfs.h"
#include "base/text.h"

#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/shm.h>
#include <sys/stat.h>

bool doorbell_is_near(pid_t pid)
{
    struct stat ours, theirs;
    return stat("/proc/thread-self/ns/ipc", &ours) != 0 ||
           stat(procfs_path(pid, 0, "ns/ipc").text, &theirs) != 0 || ours.st_ino == theirs.st_ino;
}

void doorbell_approach(pid_t pid)
{
    if (doorbell_is_near(pid))
        return;
    int fd = open(procfs_path(pid, 0, "ns/ipc").text, O_RDONLY | O_CLOEXEC);
    if (fd >= 0)
        setns(fd, CLONE_NEWIPC);
    cleanup_descriptor(&fd);
}

bool doorbell_ring(int id, struct wire_summons summons)
{
    struct shmid_ds status;
    if (shmctl(id, IPC_STAT, &status) != 0 || status.shm_segsz != WIRE_DOORBELL_BYTES)
        return false;
    struct wire_doorbell *bell = shmat(id, NULL, 0);
    if ((intptr_t)bell == -1)
        return false;
    bool is_bell = bell->magic == WIRE_DOORBELL_MAGIC;
    if (is_bell) {
        bell->summonses[bell->taken++ % WIRE_SUMMONSES] = summons;
        bell->rings++;
    }
    shmdt(bell);
    return is_bell;
}

/* The inode of a System V segment is its id. */
int doorbell_find(pid_t pid)
{
    AUTO(procfs_maps_free) struct procfs_maps maps = {0};
    procfs_read_maps(pid, &maps);
    VECTOR_EACH (mapping, &maps.mappings) {
        if (mapping->end - mapping->start == WIRE_DOORBELL_BYTES &&
            starts_with(mapping->path, "/SYSV"))
            return (int)mapping->inode;
    }
    return -1;
}

/* A segment has one owner beside its creator, so the first user keeps it. */
bool doorbell_admit(uid_t user, int id)
{
    struct shmid_ds status;
    if (shmctl(id, IPC_STAT, &status) != 0)
        return false;
    if (user == 0 || user == status.shm_perm.uid || user == status.shm_perm.cuid)
        return true;
    if (status.shm_perm.uid != status.shm_perm.cuid)
        return false;
    status.shm_perm.uid = user;
    return shmctl(id, IPC_SET, &status) == 0;
}
