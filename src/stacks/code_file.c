#include "stacks/code_file.h"

#include "base/clock.h"
#include "base/memory.h"

#include <sys/stat.h>

struct code_file *code_file_new(const char *path, const char *build_id, int fd, int root_fd)
{
    struct stat status = {0};
    if (fd >= 0)
        fstat(fd, &status);
    struct code_file *file = NEW(struct code_file);
    file->path = mem_strdup(path);
    file->build_id = mem_strdup(build_id);
    file->fd = fd;
    file->root_fd = root_fd;
    file->size = status.st_size;
    file->mtime_ns = timespec_ns(status.st_mtim);
    file->references = 1;
    return file;
}

struct code_file *code_file_keep(struct code_file *file)
{
    if (file)
        file->references++;
    return file;
}

void code_file_drop(struct code_file *file)
{
    if (!file || --file->references > 0)
        return;
    cleanup_descriptor(&file->fd);
    cleanup_descriptor(&file->root_fd);
    free(file->path);
    free(file->build_id);
    free(file->debug_file);
    free(file);
}

bool code_file_is_overwritten(const struct code_file *file)
{
    struct stat status;
    return file->fd >= 0 && fstat(file->fd, &status) == 0 &&
           (status.st_size != file->size || timespec_ns(status.st_mtim) != file->mtime_ns);
}
