#include "base/replacement.h"

#include "base/file.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* A stream keeps only that a write failed. This keeps why, and lets nothing follow the gap. */
static ssize_t write_out(void *context, const char *bytes, size_t size)
{
    struct replacement *replacement = context;
    for (size_t done = 0; done < size && !replacement->failure;) {
        ssize_t written = write(replacement->draft.fd, bytes + done, size - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            replacement->failure = errno;
    }
    errno = replacement->failure ? replacement->failure : errno;
    return replacement->failure ? 0 : (ssize_t)size;
}

/* The descriptor of standard output or error if it leads to this regular file, or else -1.
 * Replacing that file would lose what others write to it. */
static int standard_stream_to(const struct stat *file)
{
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO && S_ISREG(file->st_mode); fd++) {
        struct stat status;
        if (fstat(fd, &status) == 0 && files_are_same(&status, file))
            return fd;
    }
    return -1;
}

static bool open_file(struct replacement *replacement, int standard_fd)
{
    if (!replacement->is_direct)
        return file_draft_open(&replacement->draft, replacement->path);
    replacement->draft.fd = standard_fd >= 0
                                ? fcntl(standard_fd, F_DUPFD_CLOEXEC, 0)
                                : open(replacement->path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    return replacement->draft.fd >= 0;
}

struct error *replacement_open(const char *path, struct replacement *replacement)
{
    struct stat status;
    bool exists = stat(path, &status) == 0, has_loop = !exists && errno == ELOOP;
    int standard_fd = exists ? standard_stream_to(&status) : -1;
    bool is_direct = exists && (!S_ISREG(status.st_mode) || standard_fd >= 0);
    *replacement = (struct replacement){
        .path = is_direct ? mem_strdup(path) : path_follow_links(path),
        .draft = {.fd = -1},
        .is_direct = is_direct,
    };
    bool is_barred = (exists || has_loop) && standard_fd < 0 && access(path, W_OK) != 0;
    if (is_barred || !open_file(replacement, standard_fd))
        return error_errno(errno, "cannot write %s", path);
    if (exists && !is_direct)
        fchmod(replacement->draft.fd, status.st_mode & 0777);
    replacement->stream =
        fopencookie(replacement, "w", (cookie_io_functions_t){.write = write_out});
    if (!replacement->stream)
        mem_exhausted();
    return NULL;
}

static bool put_in_place(struct replacement *replacement)
{
    struct file_draft *draft = &replacement->draft;
    return (fsync(draft->fd) == 0 || errno == EINVAL) &&
           file_draft_name(draft, replacement->path) && rename(draft->path, replacement->path) == 0;
}

struct error *replacement_commit(struct replacement *replacement)
{
    fflush(replacement->stream);
    if (!replacement->failure && !replacement->is_direct && !put_in_place(replacement))
        replacement->failure = errno;
    return replacement->failure
               ? error_errno(replacement->failure, "cannot write %s", replacement->path)
               : NULL;
}

void replacement_close(struct replacement *replacement)
{
    if (!replacement->path)
        return;
    cleanup_stream(&replacement->stream);
    file_draft_close(&replacement->draft);
    free(replacement->path);
}
