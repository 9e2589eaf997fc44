#include "import/database/unpack.h"

#include "base/file.h"
#include "base/litter.h"
#include "base/memory.h"
#include "base/procfs.h"
#include "base/sqlite_header.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { HEADER_VERSIONS = 18, SMALLEST_PAGE = 512 };

int64_t unpack_page_size(struct input *input)
{
    size_t size = input_fill(input, SQLITE_HEADER_BYTES);
    int64_t page_size = sqlite_header_parse(input->at, size).page_size;
    return GREATEST(page_size, (int64_t)SMALLEST_PAGE);
}

static struct error *copy_input(struct input *input, FILE *out, const char *folder,
                                struct unpacked *copy)
{
    int64_t page_size = unpack_page_size(input);
    for (size_t size; (size = input_fill(input, 1)) && !ferror(out); input->at += size)
        copy->size += (int64_t)fwrite(input->at, 1, size, out);
    TRY(TAKE(input->error));
    /* SQLite would read the rest of such a page as zeroes, and so give wrong values. */
    int64_t part = copy->size > page_size ? copy->size % page_size : 0;
    copy->is_cut_short = input->is_cut_short || part > 0 || copy->size < page_size;
    copy->size -= part;
    /* The copy has no log beside it, whatever the header says. */
    if (fflush(out) != 0 || ferror(out) || pwrite(fileno(out), "\1\1", 2, HEADER_VERSIONS) != 2 ||
        ftruncate(fileno(out), copy->size) != 0)
        return error_errno(errno, "cannot unpack %s into %s", input->name, folder);
    return NULL;
}

/* The file has no name while it is filled, so nothing stays if tare is killed. */
struct error *unpack_database(struct input *input, struct unpacked *copy)
{
    const char *folder = file_temporary_folder();
    *copy = (struct unpacked){.path = file_temporary_name()};
    litter_add(copy->path);

    int fd = procfs_is_ours() ? open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600) : -1;
    bool is_nameless = fd >= 0;
    if (!is_nameless)
        fd = open(copy->path, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_errno(errno, "cannot unpack %s into %s", input->name, folder);
    AUTO_FCLOSE FILE *out = fdopen(fd, "w");
    if (!out)
        mem_exhausted();
    TRY(copy_input(input, out, folder, copy));
    AUTO_FREE char *address = mem_printf("/proc/self/fd/%d", fd);
    if (is_nameless && linkat(AT_FDCWD, address, AT_FDCWD, copy->path, AT_SYMLINK_FOLLOW) != 0)
        return error_errno(errno, "cannot unpack %s into %s", input->name, folder);
    return NULL;
}

void unpacked_remove(struct unpacked *copy)
{
    AUTO_FREE char *path = TAKE(copy->path);
    if (path)
        litter_remove(path);
}
