#include "wire/program.h"

#include "wire/kernel.h"
#include "wire/text.h"

#include <elf.h>
#include <stdbool.h>
#include <unistd.h>

#if defined(__x86_64__)
#define OUR_MACHINE EM_X86_64
#else
#define OUR_MACHINE EM_AARCH64
#endif

/* The kernel's limits. */
enum {
    FIRST_LINE_BYTES = 256,
    NESTED_INTERPRETERS = 5,
};

union file_start {
    Elf64_Ehdr elf;
    char text[FIRST_LINE_BYTES + 1];
};

static bool is_glibc_loader(const char *path)
{
    const char *name = wire_basename(path);
    return wire_after_prefix(name, "ld-linux") || wire_after_prefix(name, "ld-2.") ||
           wire_after_prefix(name, "ld.so");
}

static enum wire_obstacle inspect_elf(long fd, const Elf64_Ehdr *elf, bool is_loader)
{
    if (elf->e_ident[EI_CLASS] != ELFCLASS64 || elf->e_machine != OUR_MACHINE)
        return WIRE_OTHER_MACHINE;
    for (unsigned i = 0; i < elf->e_phnum; i++) {
        Elf64_Phdr segment = {0};
        uint64_t offset = elf->e_phoff + i * sizeof segment;
        if (KERNEL(SYS_pread64, fd, &segment, sizeof segment, offset) != sizeof segment)
            return WIRE_NOT_A_PROGRAM;
        if (segment.p_type == PT_INTERP) {
            char loader[512] = "";
            KERNEL(SYS_pread64, fd, loader, sizeof loader - 1, segment.p_offset);
            return is_glibc_loader(loader) ? WIRE_NO_OBSTACLE : WIRE_OTHER_LIBC;
        }
    }
    return is_loader ? WIRE_NO_OBSTACLE : WIRE_STATIC;
}

/* The loader ignores LD_PRELOAD when the effective ids differ from the real ones. */
static bool gains_privileges(long fd, const struct stat *status)
{
    long uid = KERNEL(SYS_getuid), gid = KERNEL(SYS_getgid);
    long new_uid = status->st_mode & S_ISUID ? status->st_uid : KERNEL(SYS_geteuid);
    long new_gid = status->st_mode & S_ISGID ? status->st_gid : KERNEL(SYS_getegid);
    return new_uid != uid || new_gid != gid ||
           (uid != 0 && KERNEL(SYS_fgetxattr, fd, "security.capability") > 0);
}

/* Cuts the interpreter's path out of a "#!" line. */
static const char *interpreter_of(char *line)
{
    char *path = line + 2;
    while (*path == ' ' || *path == '\t')
        path++;
    char *end = path;
    while (*end && *end != ' ' && *end != '\t' && *end != '\n')
        end++;
    *end = '\0';
    return path;
}

/* `path` may lie in `start`. */
static enum wire_obstacle inspect_file(int directory, const char *path, union file_start *start)
{
    struct stat status;
    if (kernel_stat(directory, path, &status) != 0 || !S_ISREG(status.st_mode) ||
        !(status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)))
        return WIRE_NOT_A_PROGRAM;
    long fd = KERNEL(SYS_openat, directory, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return WIRE_UNREADABLE;
    bool is_loader = is_glibc_loader(path);
    *start = (union file_start){.text = ""};
    KERNEL(SYS_pread64, fd, start, FIRST_LINE_BYTES, 0);
    enum wire_obstacle obstacle = WIRE_NO_OBSTACLE;
    if (wire_after_prefix(start->text, ELFMAG)) {
        obstacle = inspect_elf(fd, &start->elf, is_loader);
        if (obstacle == WIRE_NO_OBSTACLE && gains_privileges(fd, &status))
            obstacle = WIRE_PRIVILEGED;
    }
    KERNEL(SYS_close, fd);
    return obstacle;
}

enum wire_obstacle wire_inspect_program(int directory, const char *path)
{
    union file_start start;
    for (int depth = 0; depth <= NESTED_INTERPRETERS; depth++) {
        enum wire_obstacle obstacle = inspect_file(directory, path, &start);
        if (obstacle != WIRE_NO_OBSTACLE || !wire_after_prefix(start.text, "#!"))
            return obstacle;
        directory = AT_FDCWD;
        path = interpreter_of(start.text);
    }
    return WIRE_NOT_A_PROGRAM;
}
