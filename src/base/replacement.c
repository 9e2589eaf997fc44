#include "base/replacement.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

static char *beside(const char *path, const char *name)
{
    return mem_printf("%.*s%s", (int)(path_basename(path) - path), path, name);
}

static char *new_draft_path(const char *path)
{
    AUTO_FREE char *name = mem_printf(".tare-%d-%" PRIx64, getpid(), (uint64_t)clock_now());
    return beside(path, name);
}

/* A draft with no name leaves nothing behind if tare is killed. Not every file system has them. */
static int open_draft(struct replacement *replacement)
{
    AUTO_FREE char *folder = beside(replacement->path, ".");
    bool can_name_it = access("/proc/self/fd", X_OK) == 0;
    int fd = can_name_it ? open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666) : -1;
    if (fd >= 0)
        return fd;
    AUTO_FREE char *draft = new_draft_path(replacement->path);
    fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd >= 0)
        replacement->draft_path = TAKE(draft);
    return fd;
}

struct error *replacement_open(const char *path, struct replacement *replacement)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    *replacement = (struct replacement){.is_direct = exists && !S_ISREG(status.st_mode)};
    /* A symbolic link stays, and what it points to is replaced. */
    if (exists && !replacement->is_direct)
        replacement->path = realpath(path, NULL);
    if (!replacement->path)
        replacement->path = mem_strdup(path);
    if (exists && access(path, W_OK) != 0)
        return error_errno(errno, "cannot write %s", path);

    AUTO_CLOSE int fd = replacement->is_direct ? open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY)
                                               : open_draft(replacement);
    if (fd >= 0 && exists && !replacement->is_direct)
        fchmod(fd, status.st_mode & 0777);
    replacement->stream = fd < 0 ? NULL : fdopen(fd, "w");
    if (!replacement->stream)
        return error_errno(errno, "cannot write %s", path);
    take_descriptor(&fd);
    return NULL;
}

static bool put_in_place(struct replacement *replacement)
{
    int fd = fileno(replacement->stream);
    if (fsync(fd) != 0 && errno != EINVAL)
        return false;
    if (!replacement->draft_path) {
        AUTO_FREE char *link = mem_printf("/proc/self/fd/%d", fd);
        AUTO_FREE char *draft = new_draft_path(replacement->path);
        if (linkat(AT_FDCWD, link, AT_FDCWD, draft, AT_SYMLINK_FOLLOW) != 0)
            return false;
        replacement->draft_path = TAKE(draft);
    }
    if (rename(replacement->draft_path, replacement->path) != 0)
        return false;
    free(TAKE(replacement->draft_path));
    return true;
}

struct error *replacement_commit(struct replacement *replacement)
{
    if (fflush(replacement->stream) != 0 || ferror(replacement->stream) ||
        !(replacement->is_direct || put_in_place(replacement)))
        return error_errno(errno ? errno : EIO, "cannot write %s", replacement->path);
    return NULL;
}

void replacement_close(struct replacement *replacement)
{
    cleanup_stream(&replacement->stream);
    if (replacement->draft_path)
        unlink(replacement->draft_path);
    free(replacement->draft_path);
    free(replacement->path);
}
