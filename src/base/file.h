/* Reading files. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/stat.h>

/* Opens a regular file for reading. A path from a profile or a program may name a FIFO or a
 * device, which would block or never end: those fail with EINVAL. Returns -1 and sets errno. */
int file_open_regular(const char *path);

/* Reads a whole regular file (those of /proc too) of at most `limit` bytes, and adds a NUL.
 * The caller frees `*bytes`. `size` may be NULL. */
MUST_CHECK struct error *file_read(const char *path, size_t limit, char **bytes, size_t *size);

/* Reads exactly `size` bytes at `offset`, or returns false. */
bool file_read_at(int fd, uint64_t offset, void *bytes, size_t size);

/* Reads the start of a small file, such as a sysctl, as a string without its last newline. */
bool file_read_line(const char *path, char *text, size_t capacity);

/* Whether these are one file, by whatever links. The first path may be NULL, which is no file. */
bool files_are_same(const struct stat *first, const struct stat *second);
bool path_leads_to(const char *path, const struct stat *file);
bool paths_are_same_file(const char *first, const char *second);

/* $TMPDIR, or /tmp. */
const char *file_temporary_folder(void);
/* A path there that nobody can foresee, for the caller to free. */
char *file_temporary_name(void);
/* A file there without a name, to write and to read. */
MUST_CHECK struct error *file_open_temporary(FILE **stream);

/* The real path of the running tare, for the caller to free. */
MUST_CHECK struct error *file_own_binary(char **path);
/* Where the tare at `binary` has its agents and helper programs. For the caller to free. */
char *path_in_own_folder(const char *binary, const char *name);

/* What follows the last slash. */
const char *path_basename(const char *path);
