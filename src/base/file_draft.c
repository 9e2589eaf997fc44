#include "base/file_draft.h"

#include "base/clock.h"
#include "base/exhaustion.h"
#include "base/file.h"
#include "base/litter.h"
#include "base/memory.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

static int folder_length(const char *path)
{
    return (int)(path_basename(path) - path);
}

static void choose_name(struct file_draft *draft, const char *final_path)
{
    draft->path = mem_printf("%.*s.tare-%d-%" PRIx64, folder_length(final_path), final_path,
                             getpid(), (uint64_t)clock_now());
    litter_add(draft->path);
}

bool file_draft_open(struct file_draft *draft, const char *final_path)
{
    *draft = (struct file_draft){.fd = -1};
    exhaustion_name_output(final_path);
    AUTO_FREE char *folder = mem_printf("%.*s.", folder_length(final_path), final_path);
    bool can_name_it = access("/proc/self/fd", X_OK) == 0;
    if (can_name_it)
        draft->fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    if (draft->fd < 0) {
        choose_name(draft, final_path);
        draft->fd = open(draft->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    }
    return draft->fd >= 0;
}

bool file_draft_name(struct file_draft *draft, const char *final_path)
{
    if (draft->path)
        return true;
    AUTO_FREE char *address = mem_printf("/proc/self/fd/%d", draft->fd);
    choose_name(draft, final_path);
    return linkat(AT_FDCWD, address, AT_FDCWD, draft->path, AT_SYMLINK_FOLLOW) == 0;
}

void file_draft_close(struct file_draft *draft)
{
    cleanup_descriptor(&draft->fd);
    if (draft->path)
        litter_remove(draft->path);
    free(draft->path);
    *draft = (struct file_draft){.fd = -1};
}

char *path_follow_links(const char *path)
{
    enum { MOST_LINKS = 40 };
    char *followed = mem_strdup(path), target[PATH_MAX];
    ssize_t length;
    for (int i = 0; i < MOST_LINKS && (length = readlink(followed, target, sizeof target)) > 0;
         i++) {
        AUTO_FREE char *link = followed;
        followed = mem_printf("%.*s%.*s", target[0] == '/' ? 0 : folder_length(link), link,
                              (int)length, target);
    }
    return followed;
}
