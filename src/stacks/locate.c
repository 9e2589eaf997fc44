#include "stacks/locate.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/procfs.h"

#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

enum { COPY_STEP = 256 * 1024, LARGEST_IMAGE = 1 << 30 };

static const char deleted_mark[] = " (deleted)";

char *locate_plain_path(const char *path)
{
    size_t length = strlen(path), mark = strlen(deleted_mark);
    if (length > mark && strcmp(path + length - mark, deleted_mark) == 0)
        length -= mark;
    return mem_printf("%.*s", (int)length, path);
}

/* A time in the future is a file server's clock, and tells nothing. */
static bool is_since(struct timespec changed, int64_t time)
{
    int64_t now = clock_ns(CLOCK_REALTIME), then = now - (clock_now() - time);
    return timespec_ns(changed) > then && timespec_ns(changed) <= now;
}

static bool is_same_inode(const char *path, const struct mapping_event *event, struct stat *status)
{
    return stat(path, status) == 0 && S_ISREG(status->st_mode) &&
           status->st_ino == event->mapping->inode && !is_since(status->st_mtim, event->time);
}

static bool is_unchanged(const char *path, const struct mapping_event *event, struct stat *status)
{
    return stat(path, status) == 0 && S_ISREG(status->st_mode) &&
           !is_since(status->st_ctim, event->time);
}

/* The links in /proc that lead to a file which has no name any more. */
static char *locate_unnamed(const struct mapping_event *event, struct stat *status)
{
    AUTO_FREE char *range =
        mem_printf("map_files/%" PRIx64 "-%" PRIx64, event->mapping->start, event->mapping->end);
    const char *const names[] = {"exe", range};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct procfs_path link = procfs_path(event->pid, 0, names[i]);
        if (is_same_inode(link.text, event, status))
            return mem_strdup(link.text);
    }
    struct procfs_path folder = procfs_path(event->pid, 0, "fd");
    AUTO_VECTOR pid_list descriptors = {0};
    procfs_list(folder.text, &descriptors);
    VECTOR_EACH (descriptor, &descriptors) {
        AUTO_FREE char *link = mem_printf("%s/%d", folder.text, *descriptor);
        if (is_same_inode(link, event, status))
            return TAKE(link);
    }
    return NULL;
}

char *locate_file(const struct mapping_event *event, struct stat *status)
{
    const char *path = event->mapping->path;
    struct procfs_path root = procfs_path(event->pid, 0, "root");
    AUTO_FREE char *inside = mem_printf("%s%s", root.text, path);
    /* A file system may give a new file the number of one just deleted, hence both checks. */
    if (is_same_inode(path, event, status) && !is_since(status->st_ctim, event->time))
        return mem_strdup(path);
    if (is_same_inode(inside, event, status) && !is_since(status->st_ctim, event->time))
        return TAKE(inside);
    char *unnamed = event->mapping->inode ? locate_unnamed(event, status) : NULL;
    if (unnamed)
        return unnamed;
    /* The inode is unknown, or an overlay shows another number than the kernel reported. */
    if (is_unchanged(inside, event, status))
        return TAKE(inside);
    if (event->mapping->inode == 0 && is_unchanged(path, event, status))
        return mem_strdup(path);
    return NULL;
}

static void copy_mapping(pid_t pid, const struct procfs_mapping *mapping, int fd)
{
    AUTO_FREE void *buffer = mem_alloc(COPY_STEP, 1);
    for (uint64_t at = mapping->start; at < mapping->end; at += COPY_STEP) {
        uint64_t offset = mapping->offset + (at - mapping->start), left = mapping->end - at;
        size_t got = process_read(pid, at, buffer, LEAST(left, (uint64_t)COPY_STEP));
        if (got == 0 || offset > LARGEST_IMAGE || pwrite(fd, buffer, got, (off_t)offset) < 0)
            return;
    }
}

int locate_memory_image(const struct mapping_event *event)
{
    AUTO(procfs_maps_free) struct procfs_maps maps = {0};
    AUTO_FREE char *wanted = locate_plain_path(event->mapping->path);
    if (!procfs_read_maps(event->pid, &maps))
        return -1;
    int fd = -1;
    /* Backwards, so that a page which two segments share ends up as the earlier, unrelocated one
     * has it. */
    for (size_t i = maps.mappings.count; i-- > 0;) {
        const struct procfs_mapping *mapping = &maps.mappings.items[i];
        AUTO_FREE char *path = locate_plain_path(mapping->path);
        if (!mapping->readable || strcmp(path, wanted) != 0 ||
            (event->mapping->inode && mapping->inode != event->mapping->inode))
            continue;
        if (fd < 0)
            fd = memfd_create("image", MFD_CLOEXEC);
        copy_mapping(event->pid, mapping, fd);
    }
    return fd;
}

int locate_vdso(void)
{
    const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (!image)
        return -1;
    /* The section headers come last. */
    size_t size = image->e_shoff + (size_t)image->e_shnum * image->e_shentsize;
    AUTO_CLOSE int fd = memfd_create("vdso", MFD_CLOEXEC);
    return fd >= 0 && write(fd, image, size) == (ssize_t)size ? take_descriptor(&fd) : -1;
}

int locate_foreign_root(pid_t pid)
{
    struct procfs_path root = procfs_path(pid, 0, "root");
    if (paths_are_same_file(root.text, "/") &&
        paths_are_same_file(procfs_path(pid, 0, "ns/mnt").text, "/proc/self/ns/mnt"))
        return -1;
    return open(root.text, O_PATH | O_DIRECTORY | O_CLOEXEC);
}
