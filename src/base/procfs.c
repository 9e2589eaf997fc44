#include "base/procfs.h"

#include "base/clock.h"
#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <sys/uio.h>
#include <unistd.h>

enum { LARGEST_FILE = 256 << 20, LONGEST_COMMAND_LINE = 4096, STAT_SIZE = 1024 };

static bool is_ours;

pid_t procfs_own_pid(void)
{
    char self[32] = "";
    return readlink("/proc/self", self, sizeof self - 1) > 0 ? atoi(self) : 0;
}

static void check_procfs(void)
{
    is_ours = procfs_own_pid() == getpid();
}

bool procfs_is_ours(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, check_procfs);
    return is_ours;
}

struct procfs_path procfs_path(pid_t pid, pid_t tid, const char *name)
{
    struct procfs_path path;
    /* No process has the number 0, so a foreign /proc is never read. */
    if (!procfs_is_ours())
        pid = 0;
    if (tid)
        snprintf(path.text, sizeof path.text, "/proc/%d/task/%d/%s", pid, tid, name);
    else
        snprintf(path.text, sizeof path.text, "/proc/%d/%s", pid, name);
    return path;
}

static char *read_whole(pid_t pid, pid_t tid, const char *name, size_t *size)
{
    char *text = NULL;
    error_free(file_read(procfs_path(pid, tid, name).text, LARGEST_FILE, &text, size));
    return text;
}

bool procfs_stat(pid_t pid, pid_t tid, struct task_stat *stat)
{
    char line[STAT_SIZE];
    if (!file_read_line(procfs_path(pid, tid, "stat").text, line, sizeof line))
        return false;
    /* The name may hold brackets and spaces. */
    const char *name = strchr(line, '('), *after = strrchr(line, ')');
    int64_t ticks[4];
    stat->cpu = -1;
    if (!name || !after ||
        sscanf(after,
               ") %c %d %*s %*s %*s %*s %*s %" SCNd64 " %" SCNd64 " %" SCNd64 " %" SCNd64
               " %" SCNd64 " %" SCNd64 " %" SCNd64 " %" SCNd64 " %*s %*s %" SCNd64 " %*s %" SCNd64
               " %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %d",
               &stat->state, &stat->parent, &stat->minor_faults, &stat->children_minor_faults,
               &stat->major_faults, &stat->children_major_faults, &ticks[0], &ticks[1], &ticks[2],
               &ticks[3], &stat->threads, &stat->start_ticks, &stat->cpu) < 12)
        return false;
    snprintf(stat->name, sizeof stat->name, "%.*s", (int)(after - name - 1), name + 1);
    int64_t tick_ns = SECOND / sysconf(_SC_CLK_TCK);
    stat->user_ns = ticks[0] * tick_ns;
    stat->system_ns = ticks[1] * tick_ns;
    stat->children_user_ns = ticks[2] * tick_ns;
    stat->children_system_ns = ticks[3] * tick_ns;
    return true;
}

bool procfs_status_number(pid_t pid, const char *name, int base, int64_t *number)
{
    AUTO_FREE char *status = NULL;
    error_free(file_read(procfs_path(pid, 0, "status").text, LARGEST_FILE, &status, NULL));
    AUTO_FREE char *label = mem_printf("\n%s:\t", name);
    char *line = status ? strstr(status, label) : NULL;
    if (!line)
        return false;
    *strchrnul(line + 1, '\n') = '\0';
    *number = (int64_t)strtoull(strrchr(line, '\t'), NULL, base);
    return true;
}

pid_t procfs_inner_id(pid_t id, pid_t otherwise)
{
    int64_t inner;
    return procfs_status_number(id, "NSpid", 10, &inner) ? (pid_t)inner : otherwise;
}

bool procfs_schedule(pid_t pid, pid_t tid, struct schedule *schedule)
{
    char line[128], *next = line;
    if (!file_read_line(procfs_path(pid, tid, "schedstat").text, line, sizeof line))
        return false;
    schedule->running_ns = strtoll(next, &next, 10);
    schedule->delay_ns = strtoll(next, &next, 10);
    schedule->arrivals = strtoll(next, &next, 10);
    return schedule->arrivals > 0;
}

char *procfs_command_line(pid_t pid)
{
    size_t size = 0;
    AUTO_FREE char *text = read_whole(pid, 0, "cmdline", &size);
    if (size > LONGEST_COMMAND_LINE)
        size = LONGEST_COMMAND_LINE;
    while (size > 0 && text[size - 1] == '\0')
        size--;
    if (size == 0)
        return NULL;
    for (size_t i = 0; i < size; i++)
        text[i] = text[i] ? text[i] : ' ';
    return mem_printf("%.*s", (int)size, text);
}

void procfs_list(const char *folder, pid_list *numbers)
{
    DIR *entries = procfs_is_ours() ? opendir(folder) : NULL;
    if (!entries)
        return;
    for (struct dirent *entry; (entry = readdir(entries));) {
        if (entry->d_name[0] >= '0' && entry->d_name[0] <= '9')
            vector_push(numbers, atoi(entry->d_name));
    }
    closedir(entries);
}

/* A process whose first thread has ended shows its memory only through the others. */
static char *read_maps_text(pid_t pid)
{
    char *text = read_whole(pid, 0, "maps", NULL);
    if (!text || *text)
        return text;
    AUTO_VECTOR pid_list threads = {0};
    procfs_list(procfs_path(pid, 0, "task").text, &threads);
    free(text);
    return threads.count > 1 ? read_whole(pid, vector_last(&threads), "maps", NULL) : NULL;
}

bool procfs_read_maps(pid_t pid, struct procfs_maps *maps)
{
    *maps = (struct procfs_maps){.text = read_maps_text(pid)};
    for (char *rest = maps->text, *line; (line = strsep(&rest, "\n"));) {
        struct procfs_mapping mapping;
        char access[5];
        int path_at = 0;
        if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4c %" SCNx64 " %*s %" SCNu64 " %n",
                   &mapping.start, &mapping.end, access, &mapping.offset, &mapping.inode,
                   &path_at) != 5)
            continue;
        mapping.readable = access[0] == 'r';
        mapping.executable = access[2] == 'x';
        mapping.path = line + path_at;
        vector_push(&maps->mappings, mapping);
    }
    return maps->mappings.count > 0;
}

void procfs_maps_free(struct procfs_maps *maps)
{
    vector_free(&maps->mappings);
    free(TAKE(maps->text));
}

bool process_is_gone(pid_t pid)
{
    return kill(pid, 0) != 0 && errno == ESRCH;
}

size_t process_read(pid_t pid, uint64_t address, void *bytes, size_t size)
{
    struct iovec local = {bytes, size}, remote = {(void *)address, size};
    ssize_t got = process_vm_readv(pid, &local, 1, &remote, 1, 0);
    return got > 0 ? (size_t)got : 0;
}

int64_t procfs_stolen_ns(void)
{
    enum { STEAL_COLUMN = 8 };
    char line[256], *at = line + strlen("cpu");
    if (!file_read_line("/proc/stat", line, sizeof line) ||
        strncmp(line, "cpu ", strlen("cpu ")) != 0)
        return 0;
    int64_t ticks = 0;
    for (int column = 1; column <= STEAL_COLUMN; column++)
        ticks = strtoll(at, &at, 10);
    return ticks * (SECOND / sysconf(_SC_CLK_TCK));
}
