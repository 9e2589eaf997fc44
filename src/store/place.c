#include "store/place.h"

#include "base/file.h"
#include "base/sqlite_header.h"
#include "store/connection.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* A recorder commits every second. Without locks, a file is its own for this long after that. */
enum { HEARTBEAT_SECONDS = 10 };

/* An unfinished profile has its last rows in these. No other file's may be left beside a profile,
 * as SQLite would apply them. */
static const char *const log_endings[] = {"-wal", "-journal", "-shm"};
static const char *const shared_log_endings[] = {"-wal", "-shm"};

/* Not allocated, so that a lack of memory cannot stop a move halfway. */
struct name {
    char text[PATH_MAX + sizeof ".old-journal"];
};

static struct name joined(const char *path, const char *ending)
{
    struct name name;
    snprintf(name.text, sizeof name.text, "%.*s%s", PATH_MAX, path, ending);
    return name;
}

static struct error *in_use(const char *path)
{
    return error_new("%s is being written by another tare", path);
}

static bool has_heartbeat(int fd)
{
    struct stat status;
    return sqlite_header_read(fd).has_log && fstat(fd, &status) == 0 &&
           llabs(time(NULL) - status.st_mtime) < HEARTBEAT_SECONDS;
}

bool place_holds(const char *path, int fd)
{
    struct stat named, opened;
    return fstat(fd, &opened) == 0 && stat(path, &named) == 0 && opened.st_ino == named.st_ino;
}

struct error *place_claim(const char *path, int fd)
{
    bool locked = flock(fd, LOCK_EX | LOCK_NB) == 0;
    if ((!locked && errno == EWOULDBLOCK) || !place_holds(path, fd))
        return in_use(path);
    /* A lock on a network file system may be seen by this host only. */
    if ((!locked || connection_mode_for(fd) == CONNECTION_ALONE) && has_heartbeat(fd))
        return error_wrap(in_use(path), "judging by its last change, under %d seconds ago",
                          HEARTBEAT_SECONDS);
    return NULL;
}

struct error *place_check(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return error_new("cannot write the profile to %s: it is not a regular file", path);
    AUTO_CLOSE int fd = file_open_regular(path);
    return fd < 0 ? NULL : place_claim(path, fd);
}

static void remove_logs(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(log_endings); i++)
        unlink(joined(path, log_endings[i]).text);
}

/* With its log, or not at all. Sets errno. */
static bool move_profile(const char *from, const char *to)
{
    if (rename(from, to) != 0)
        return false;
    remove_logs(to);
    size_t moved = 0;
    for (; moved < COUNT_OF(log_endings); moved++) {
        const char *ending = log_endings[moved];
        if (rename(joined(from, ending).text, joined(to, ending).text) != 0 && errno != ENOENT &&
            errno != ENAMETOOLONG)
            break;
    }
    if (moved == COUNT_OF(log_endings))
        return true;
    int cause = errno;
    rename(to, from);
    while (moved-- > 0)
        rename(joined(to, log_endings[moved]).text, joined(from, log_endings[moved]).text);
    errno = cause;
    return false;
}

/* Unlike rename, link fails if another tare has just put its file there. */
static struct error *swap(const char *path, const char *draft, bool has_earlier)
{
    struct name old = joined(path, ".old");
    if (!has_earlier)
        remove_logs(path);
    else if (!move_profile(path, old.text))
        return error_errno(errno, "cannot keep the earlier %s as %s", path, old.text);
    if (link(draft, path) == 0)
        return NULL;
    if (errno == EEXIST)
        return in_use(path);
    if (rename(draft, path) == 0)
        return NULL;
    int cause = errno;
    if (has_earlier)
        move_profile(old.text, path);
    return error_errno(cause, "cannot create %s", path);
}

struct error *place_take(const char *path, const char *draft, bool *set_one_aside)
{
    AUTO_CLOSE int fd = file_open_regular(path);
    *set_one_aside = fd >= 0 || errno != ENOENT;
    if (fd >= 0)
        TRY(place_claim(path, fd));
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    struct error *error = swap(path, draft, *set_one_aside);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

/* With the profile's mode and owner, as SQLite does. One of root's would keep the owner out. */
static bool make_like(const char *path, const struct stat *profile)
{
    mode_t mode = profile->st_mode & 0666;
    AUTO_CLOSE int made = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (made < 0 || fchmod(made, mode) != 0)
        return false;
    return geteuid() != 0 || fchown(made, profile->st_uid, profile->st_gid) == 0;
}

void place_reserve_log(const char *path, int fd)
{
    struct stat profile;
    if (fstat(fd, &profile) != 0)
        return;
    for (size_t i = 0; i < COUNT_OF(shared_log_endings); i++)
        make_like(joined(path, shared_log_endings[i]).text, &profile);
}

void place_release_log(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(shared_log_endings); i++) {
        struct name name = joined(path, shared_log_endings[i]);
        struct stat status;
        if (lstat(name.text, &status) == 0 && status.st_size == 0)
            unlink(name.text);
    }
}

void place_give_back(const char *path, bool set_one_aside)
{
    remove_logs(path);
    if (!set_one_aside || !move_profile(joined(path, ".old").text, path))
        unlink(path);
}
