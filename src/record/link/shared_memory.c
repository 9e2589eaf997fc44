#include "record/link/shared_memory.h"

#include "base/memory.h"
#include "base/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

char *descriptor_address(int fd)
{
    /* Not getpid: /proc may be that of an outer PID namespace. */
    pid_t pid = procfs_own_pid();
    return mem_printf("/proc/%d/fd/%d", pid ? pid : getpid(), fd);
}

/* Linux lets processes join a segment that is already marked for removal. */
void *system_v_segment(size_t size, int *id)
{
    *id = shmget(IPC_PRIVATE, size, IPC_CREAT | SHM_NORESERVE | 0600);
    if (*id < 0)
        return MAP_FAILED;
    void *memory = shmat(*id, NULL, 0);
    shmctl(*id, IPC_RMID, NULL);
    return memory;
}

/* The first choice, because joining takes no descriptor and no /proc, and works across PID, user
 * and mount namespaces. */
static void *create_system_v(struct shared_memory *shared, size_t size)
{
    int id;
    void *memory = system_v_segment(size, &id);
    if (memory != MAP_FAILED)
        shared->address = mem_printf("%d", id);
    return memory;
}

/* Sealed, so that a program cannot shrink it under the recorder. */
static void *create_file(struct shared_memory *shared, size_t size)
{
    shared->fd = memfd_create("tare", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (shared->fd < 0 || ftruncate(shared->fd, (off_t)size) != 0 ||
        fcntl(shared->fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0)
        return MAP_FAILED;
    shared->address = descriptor_address(shared->fd);
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, shared->fd, 0);
}

struct error *shared_memory_create_annex(struct shared_memory *shared, size_t size)
{
    *shared = (struct shared_memory){.fd = -1};
    void *memory = create_system_v(shared, size);
    if (memory == MAP_FAILED)
        memory = create_file(shared, size);
    if (memory == MAP_FAILED) {
        struct error *error = error_errno(errno, "cannot make memory to share with the program");
        shared_memory_free(shared);
        return error;
    }
    shared->memory = memory;
    shared->size = size;
    return NULL;
}

struct error *shared_memory_create(struct shared_memory *shared, uint32_t buffer_count)
{
    TRY(shared_memory_create_annex(shared, wire_segment_bytes(buffer_count)));
    shared->segment = wire_segment_at(shared->memory, buffer_count);
    return NULL;
}

void shared_memory_free(struct shared_memory *shared)
{
    if (shared->memory)
        munmap(shared->memory, shared->size);
    if (shared->fd >= 0)
        close(shared->fd);
    free(shared->address);
    *shared = (struct shared_memory){.fd = -1};
}
