/* Finds the very file that a process has mapped, which may since have been deleted or replaced, or
 * lie in another mount namespace. */
#pragma once

#include "stacks/raw.h"

#include <sys/stat.h>
#include <sys/types.h>

struct mapping_event {
    pid_t pid;
    int64_t time; /* when it was mapped, or seen to be */
    const struct raw_mapping *mapping;
};

/* The mapping's path without the kernel's " (deleted)". The caller frees it. */
char *locate_plain_path(const char *path);

/* A path that leads to the file, for the caller to free, and its status; NULL if there is none. */
char *locate_file(const struct mapping_event *event, struct stat *status);

/* A descriptor for what can be rebuilt of the file from the process's memory, or -1. */
int locate_memory_image(const struct mapping_event *event);

/* A descriptor for a copy of the vDSO, which is the same in every 64-bit process, or -1. */
int locate_vdso(void);

/* A descriptor for the process's root folder if that is not tare's own; else -1. */
int locate_foreign_root(pid_t pid);
