#include "base/file.h"

#include "base/clock.h"
#include "base/litter.h"
#include "base/vector.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { READ_STEP = 16 * 1024 };

int file_open_regular(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return -1;
    if (!S_ISREG(status.st_mode)) {
        errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
        return -1;
    }
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

struct error *file_read(const char *path, size_t limit, char **bytes, size_t *size)
{
    AUTO_CLOSE int fd = file_open_regular(path);
    if (fd < 0)
        return error_errno(errno, "cannot read %s", path);
    AUTO_VECTOR VECTOR(char) content = {0};
    for (;;) {
        vector_reserve(&content, content.count + READ_STEP);
        ssize_t got = read(fd, content.items + content.count, content.capacity - content.count - 1);
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return error_errno(errno, "cannot read %s", path);
        content.count += got > 0 ? (size_t)got : 0;
        if (content.count > limit)
            return error_new("%s is larger than the limit of %zu bytes", path, limit);
    }
    content.items[content.count] = '\0';
    if (size)
        *size = content.count;
    *bytes = TAKE(content.items);
    return NULL;
}

bool file_read_at(int fd, uint64_t offset, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(fd, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got == 0 || (got < 0 && errno != EINTR))
            return false;
        done += got > 0 ? (size_t)got : 0;
    }
    return true;
}

bool file_read_line(const char *path, char *text, size_t capacity)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    ssize_t got = fd < 0 ? -1 : read(fd, text, capacity - 1);
    if (got < 0)
        return false;
    if (got > 0 && text[got - 1] == '\n')
        got--;
    text[got] = '\0';
    return true;
}

bool files_are_same(const struct stat *first, const struct stat *second)
{
    return first->st_dev == second->st_dev && first->st_ino == second->st_ino;
}

bool path_leads_to(const char *path, const struct stat *file)
{
    struct stat named;
    return path && stat(path, &named) == 0 && files_are_same(&named, file);
}

bool paths_are_same_file(const char *first, const char *second)
{
    struct stat file;
    return stat(second, &file) == 0 && path_leads_to(first, &file);
}

const char *file_temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

char *file_temporary_name(void)
{
    unsigned long long token;
    if (getentropy(&token, sizeof token) != 0)
        token = (unsigned long long)clock_now();
    return mem_printf("%s/tare-%d-%016llx", file_temporary_folder(), getpid(), token);
}

struct error *file_open_temporary(FILE **stream)
{
    const char *folder = file_temporary_folder();
    int fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0) {
        AUTO_FREE char *path = file_temporary_name();
        litter_add(path);
        fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        litter_remove(path);
    }
    if (fd < 0)
        return error_errno(errno, "cannot make a temporary file in %s", folder);
    *stream = fdopen(fd, "w+");
    if (!*stream)
        mem_exhausted();
    return NULL;
}

struct error *file_own_binary(char **path)
{
    *path = realpath("/proc/self/exe", NULL);
    return *path ? NULL
                 : error_errno(errno, "cannot find tare's own binary through /proc/self/exe");
}

char *path_in_own_folder(const char *binary, const char *name)
{
    return mem_printf("%.*s../lib/tare/%s", (int)(path_basename(binary) - binary), binary, name);
}

const char *path_basename(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
