#include "record/smaps/layout.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/procfs.h"
#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>

enum { LINES_BETWEEN_CLOCKS = 256, MOST_OTHER_BYTES = 1024, LONGEST_FIGURE = 18 };

static const char *const labels[SMAPS_FIGURES] = {
    [SMAPS_SIZE] = "Size",
    [SMAPS_RSS] = "Rss",
    [SMAPS_PSS] = "Pss",
    [SMAPS_PSS_DIRTY] = "Pss_Dirty",
    [SMAPS_SHARED_CLEAN] = "Shared_Clean",
    [SMAPS_SHARED_DIRTY] = "Shared_Dirty",
    [SMAPS_PRIVATE_CLEAN] = "Private_Clean",
    [SMAPS_PRIVATE_DIRTY] = "Private_Dirty",
    [SMAPS_REFERENCED] = "Referenced",
    [SMAPS_ANONYMOUS] = "Anonymous",
    [SMAPS_KSM] = "KSM",
    [SMAPS_LAZY_FREE] = "LazyFree",
    [SMAPS_ANON_HUGE_PAGES] = "AnonHugePages",
    [SMAPS_SHMEM_PMD_MAPPED] = "ShmemPmdMapped",
    [SMAPS_FILE_PMD_MAPPED] = "FilePmdMapped",
    [SMAPS_SHARED_HUGETLB] = "Shared_Hugetlb",
    [SMAPS_PRIVATE_HUGETLB] = "Private_Hugetlb",
    [SMAPS_SWAP] = "Swap",
    [SMAPS_SWAP_PSS] = "SwapPss",
    [SMAPS_LOCKED] = "Locked",
    [SMAPS_KERNEL_PAGE_SIZE] = "KernelPageSize",
    [SMAPS_MMU_PAGE_SIZE] = "MMUPageSize",
    [SMAPS_THP_ELIGIBLE] = "THPeligible",
    [SMAPS_PROTECTION_KEY] = "ProtectionKey",
};

void layout_free(struct layout *layout)
{
    vector_free(&layout->rows);
    arena_free(&layout->texts);
    *layout = (struct layout){0};
}

static bool has_memory(pid_t pid, pid_t tid)
{
    char sizes[32];
    return file_read_line(procfs_path(pid, tid, "statm").text, sizes, sizeof sizes) &&
           sizes[0] > '0';
}

FILE *layout_open(pid_t pid, pid_t *tid)
{
    *tid = pid;
    AUTO_VECTOR pid_list threads = {0};
    /* A first thread that has ended has none. */
    if (!has_memory(pid, pid))
        procfs_list(procfs_path(pid, 0, "task").text, &threads);
    while (threads.count > 0 && !has_memory(pid, *tid))
        *tid = threads.items[--threads.count];
    return fopen(procfs_path(pid, *tid, "smaps").text, "re");
}

static uint32_t protection_of(const char *permissions)
{
    return (strchr(permissions, 'r') ? SMAPS_READ : 0) |
           (strchr(permissions, 'w') ? SMAPS_WRITE : 0) |
           (strchr(permissions, 'x') ? SMAPS_EXECUTE : 0) |
           (strchr(permissions, 's') ? SMAPS_SHARED : 0);
}

static bool read_heading(struct layout *layout, const char *line)
{
    struct smaps_row row = smaps_row_new();
    char permissions[5], device[16];
    uint64_t offset, inode;
    int path_at = 0;
    if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %15s %" SCNu64 " %n", &row.start,
               &row.end, permissions, &offset, device, &inode, &path_at) != 6 ||
        row.end <= row.start)
        return false;
    /* The process runs on, and a mapping that grows meanwhile comes a second time. */
    while (layout->rows.count > 0 && vector_last(&layout->rows).end > row.start)
        layout->rows.count--;
    row.path = arena_strdup(&layout->texts, line + path_at);
    row.file_name = inode ? row.path : NULL;
    row.permissions = arena_strdup(&layout->texts, permissions);
    row.protection = protection_of(permissions);
    row.device = arena_strdup(&layout->texts, device);
    row.file_offset = (int64_t)offset;
    row.inode = (int64_t)inode;
    row.kind = smaps_kind_by_name(&row);
    vector_push(&layout->rows, row);
    return true;
}

static bool read_figure(struct smaps_row *row, const char *line, size_t label_size,
                        const char *value)
{
    size_t digits = strspn(value, "0123456789");
    if (digits == 0 || digits > LONGEST_FIGURE)
        return false;
    for (int figure = 0; figure < SMAPS_FIGURES; figure++) {
        if (strncmp(labels[figure], line, label_size) == 0 && !labels[figure][label_size]) {
            row->figures[figure] = strtoll(value, NULL, 10);
            return true;
        }
    }
    return false;
}

static void keep_other_line(struct layout *layout, struct smaps_row *row, const char *line)
{
    const char *before = row->other_lines ? row->other_lines : "";
    if (strlen(before) + strlen(line) >= MOST_OTHER_BYTES)
        return;
    AUTO_FREE char *lines = mem_printf("%s%s%s", before, *before ? "\n" : "", line);
    row->other_lines = arena_strdup(&layout->texts, lines);
}

static void read_line(struct layout *layout, const char *line)
{
    size_t label_size = strcspn(line, ": ");
    if (line[label_size] != ':') {
        layout->skips_lines = !read_heading(layout, line);
        return;
    }
    if (layout->skips_lines || layout->rows.count == 0)
        return;
    struct smaps_row *row = &vector_last(&layout->rows);
    const char *value = line + label_size + 1;
    value += strspn(value, " \t");
    if (starts_with(line, "VmFlags:"))
        row->vm_flags = arena_strdup(&layout->texts, value);
    else if (!read_figure(row, line, label_size, value))
        keep_other_line(layout, row, line);
}

bool layout_read(struct layout *layout, FILE *text, int64_t deadline)
{
    AUTO_FREE char *line = NULL;
    size_t capacity = 0, lines = 0;
    for (ssize_t size; (size = getline(&line, &capacity, text)) > 0;) {
        while (size > 0 && isspace((unsigned char)line[size - 1]))
            line[--size] = '\0';
        read_line(layout, line);
        if (++lines % LINES_BETWEEN_CLOCKS == 0 && clock_now() >= deadline)
            return false;
    }
    return true;
}

struct smaps_row *layout_find(const struct layout *layout, uint64_t address)
{
    struct smaps_row *rows = layout->rows.items;
    size_t at = BISECT(i, 0, layout->rows.count, rows[i].end <= address);
    return at < layout->rows.count && rows[at].start <= address ? &rows[at] : NULL;
}

bool mapping_has_flag(const struct smaps_row *row, const char *flag)
{
    return row->vm_flags && strstr(row->vm_flags, flag);
}
