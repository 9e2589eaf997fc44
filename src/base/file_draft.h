/* A new file in the folder where it will stay. Until it is whole it has no name, so that nothing is
 * left if tare is killed. Where the file system lacks such files it has a hidden name. */
#pragma once

#include <stdbool.h>

struct file_draft {
    int fd;     /* to read and write; -1 if there is none */
    char *path; /* the hidden name, or NULL */
};

/* These two set errno on failure. */
bool file_draft_open(struct file_draft *draft, const char *final_path);
/* Gives it the hidden name, from which it can be renamed or linked. */
bool file_draft_name(struct file_draft *draft, const char *final_path);

/* Removes the hidden name too. */
void file_draft_close(struct file_draft *draft);

/* People link a name to scratch space, so a link stays and its target is written. This is that
 * target, which need not exist, for the caller to free. */
char *path_follow_links(const char *path);
