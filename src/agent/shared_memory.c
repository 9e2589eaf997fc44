#include "agent/shared_memory.h"

#include "wire/kernel.h"
#include "wire/text.h"

#include <stdatomic.h>
#include <sys/shm.h>
#include <unistd.h>

static atomic_bool is_wary;

int shared_memory_id(const char *address)
{
    return address[0] == '/' ? -1 : (int)wire_read_number(&address);
}

void shared_memory_distrust_others(void)
{
    is_wary = true;
}

static bool may_trust(const struct shmid_ds *status)
{
    return !is_wary || status->shm_perm.cuid == 0 || status->shm_perm.cuid == KERNEL(SYS_geteuid);
}

static struct pages map_segment(int id, struct pages spare)
{
    struct shmid_ds status = {0};
    if (KERNEL(SYS_shmctl, id, IPC_STAT, &status) != 0 || !may_trust(&status))
        return (struct pages){0};
    void *place = status.shm_segsz == spare.size ? spare.memory : NULL;
    long memory = KERNEL(SYS_shmat, id, place, place ? SHM_REMAP : 0);
    return memory < 0 ? (struct pages){0} : (struct pages){(void *)memory, status.shm_segsz};
}

static struct pages map_file(const char *path)
{
    struct stat status;
    if (is_wary || kernel_stat(AT_FDCWD, path, &status) != 0 || !S_ISREG(status.st_mode))
        return (struct pages){0};
    long fd = KERNEL(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return (struct pages){0};
    long memory = KERNEL(SYS_mmap, NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    KERNEL(SYS_close, fd);
    return memory < 0 ? (struct pages){0} : (struct pages){(void *)memory, (size_t)status.st_size};
}

struct pages shared_memory_map(const char *address, struct pages spare)
{
    int id = shared_memory_id(address);
    struct pages mapped = id < 0 ? map_file(address) : map_segment(id, spare);
    /* It tells of other processes too. */
    KERNEL(SYS_madvise, mapped.memory, mapped.size, MADV_DONTDUMP);
    return mapped;
}

void shared_memory_blank(struct pages mapped)
{
    if (mapped.memory)
        KERNEL(SYS_mmap, mapped.memory, mapped.size, PROT_READ | PROT_WRITE,
               MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

bool shared_memory_is_in_reach(const char *address)
{
    struct shmid_ds status;
    int id = shared_memory_id(address);
    return id < 0 ? KERNEL(SYS_faccessat, AT_FDCWD, address, R_OK | W_OK) == 0
                  : KERNEL(SYS_shmctl, id, IPC_STAT, &status) == 0;
}

/* That user's process has the segment mapped already, and its creator keeps access. */
void shared_memory_admit(uid_t user, int id, size_t size)
{
    struct shmid_ds status = {0};
    if (KERNEL(SYS_shmctl, id, IPC_STAT, &status) != 0 || user == status.shm_perm.cuid ||
        status.shm_segsz != size)
        return;
    status.shm_perm.uid = user;
    KERNEL(SYS_shmctl, id, IPC_SET, &status);
}
