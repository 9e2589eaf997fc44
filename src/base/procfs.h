/* What /proc and the kernel tell of other processes. A process may vanish at any moment, so each
 * call can come back empty. */
#pragma once

#include "base/vector.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Whether /proc counts pids as this process does, which it does not in a PID namespace that has no
 * /proc of its own. If not, every call below that reads it fails. */
bool procfs_is_ours(void);

/* This process's number in /proc, whoever's that is; 0 if it has none there. */
pid_t procfs_own_pid(void);

enum { PROCFS_PATH_SIZE = 96, TASK_NAME_SIZE = 64 };

struct procfs_path {
    char text[PROCFS_PATH_SIZE];
};

/* "/proc/PID/NAME", or with a `tid` that is not 0 "/proc/PID/task/TID/NAME". */
struct procfs_path procfs_path(pid_t pid, pid_t tid, const char *name);

struct task_stat {
    char name[TASK_NAME_SIZE];
    char state;
    pid_t parent;
    int64_t user_ns, system_ns;
    int64_t children_user_ns, children_system_ns; /* of those that it has waited for */
    int64_t minor_faults, major_faults, children_minor_faults, children_major_faults;
    int64_t threads;
    int cpu;             /* that it last ran on */
    int64_t start_ticks; /* tells apart processes that had the same pid */
};

/* Of the whole process if `tid` is 0. */
bool procfs_stat(pid_t pid, pid_t tid, struct task_stat *stat);

/* The last number on a line of /proc/PID/status, such as "Tgid". */
bool procfs_status_number(pid_t pid, const char *name, int base, int64_t *number);

/* The number that a process or thread has in its own PID namespace, or else `otherwise`. */
pid_t procfs_inner_id(pid_t id, pid_t otherwise);

/* The kernel's sums for one thread. */
struct schedule {
    int64_t running_ns, delay_ns, arrivals;
};

/* False too if the kernel keeps no such sums. */
bool procfs_schedule(pid_t pid, pid_t tid, struct schedule *schedule);

/* The arguments, joined by spaces, for the caller to free; NULL if there are none. */
char *procfs_command_line(pid_t pid);

/* The time that a hypervisor has kept from all CPUs, in steps of 10 ms or so. */
int64_t procfs_stolen_ns(void);

typedef VECTOR(pid_t) pid_list;

/* Appends the numbers that name the entries of a folder: pids, tids or descriptors. */
void procfs_list(const char *folder, pid_list *numbers);

struct procfs_mapping {
    uint64_t start, end, offset, inode;
    bool readable, executable;
    const char *path; /* empty if anonymous */
};

struct procfs_maps {
    VECTOR(struct procfs_mapping) mappings; /* in order of address */
    char *text;
};

bool procfs_read_maps(pid_t pid, struct procfs_maps *maps);
void procfs_maps_free(struct procfs_maps *maps);

/* It takes a thread too. One that has ended is not gone until it has been waited for. */
bool process_is_gone(pid_t pid);

/* Reads up to the first page that cannot be read, and returns how many bytes that was. */
size_t process_read(pid_t pid, uint64_t address, void *bytes, size_t size);
