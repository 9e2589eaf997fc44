#include "record/series/shelf.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/procfs.h"
#include "base/text.h"
#include "base/vector.h"
#include "record/series/compress.h"
#include "store/output.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

/* In UTC, so that the order of names is that of time. */
#define SECONDS_FORMAT "%Y%m%dT%H%M%S"
#define STAMP_SHAPE "00000000T000000.000Z"

static const char *const draft_endings[] = {[DRAFT_PROFILE] = "part", [DRAFT_SLICE] = "slice"};

struct member {
    char *path;
    int64_t ms, bytes;
};

typedef VECTOR(struct member) member_list;

static void cleanup_folder(DIR **folder)
{
    if (*folder)
        closedir(*folder);
}

static const char *folder_name(const struct shelf *shelf)
{
    return *shelf->folder ? shelf->folder : ".";
}

/* What follows "STEM.", or NULL. */
static const char *after_stem(const struct shelf *shelf, const char *name)
{
    size_t length = strlen(shelf->stem);
    return starts_with(name, shelf->stem) && name[length] == '.' ? name + length + 1 : NULL;
}

static bool parse_member(const struct shelf *shelf, const char *name, int64_t *ms)
{
    const char *stamp = after_stem(shelf, name);
    for (size_t i = 0; stamp && STAMP_SHAPE[i]; i++) {
        bool is_digit = stamp[i] >= '0' && stamp[i] <= '9';
        if (STAMP_SHAPE[i] == '0' ? !is_digit : stamp[i] != STAMP_SHAPE[i])
            return false;
    }
    struct tm time = {0};
    const char *fraction = stamp ? strptime(stamp, SECONDS_FORMAT ".", &time) : NULL;
    if (!fraction)
        return false;
    *ms = timegm(&time) * 1000 + strtol(fraction, NULL, 10);
    const char *ending = stamp + strlen(STAMP_SHAPE);
    return strcmp(ending, ".tare") == 0 || strcmp(ending, ".tare.zst") == 0;
}

static char *member_path(const struct shelf *shelf, int64_t ms, bool is_compressed)
{
    struct tm time;
    char seconds[32];
    strftime(seconds, sizeof seconds, SECONDS_FORMAT, gmtime_r(&(time_t){ms / 1000}, &time));
    return mem_printf("%s%s.%s.%03dZ.tare%s", shelf->folder, shelf->stem, seconds, (int)(ms % 1000),
                      is_compressed ? ".zst" : "");
}

static int newest_first(const void *left, const void *right)
{
    return COMPARE(((const struct member *)right)->ms, ((const struct member *)left)->ms);
}

static void members_free(member_list *members)
{
    VECTOR_EACH (member, members)
        free(member->path);
    vector_free(members);
}

/* The folder is read each time, because a collector takes files away. */
static member_list list_members(const struct shelf *shelf)
{
    member_list members = {0};
    AUTO(cleanup_folder) DIR *folder = opendir(folder_name(shelf));
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        int64_t ms;
        struct stat status;
        if (parse_member(shelf, entry->d_name, &ms) &&
            fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISREG(status.st_mode))
            vector_push(&members,
                        {mem_printf("%s%s", shelf->folder, entry->d_name), ms, status.st_size});
    }
    vector_sort(&members, newest_first);
    return members;
}

/* The newest stays, however large it is. */
static void keep_to_limit(const struct shelf *shelf)
{
    if (shelf->most_bytes == 0)
        return;
    AUTO(members_free) member_list members = list_members(shelf);
    int64_t bytes = 0;
    VECTOR_EACH (member, &members) {
        bytes += member->bytes;
        if (bytes > shelf->most_bytes && member != members.items)
            unlink(member->path);
    }
}

struct error *shelf_open(struct shelf *shelf, const char *path)
{
    struct stat status;
    const char *name = path_basename(path);
    size_t length = strlen(name);
    if (!*name || (stat(path, &status) == 0 && S_ISDIR(status.st_mode))) {
        shelf->folder = mem_printf("%s%s", path, *name ? "/" : "");
        shelf->stem = mem_strdup("profile");
    } else {
        shelf->compresses |= ends_with(name, length, ".tare.zst");
        length -= ends_with(name, length, ".tare.zst") ? strlen(".zst") : 0;
        length -= ends_with(name, length, ".tare") ? strlen(".tare") : 0;
        shelf->folder = mem_printf("%.*s", (int)(name - path), path);
        shelf->stem = mem_printf("%.*s", (int)length, name);
    }
    if (access(folder_name(shelf), R_OK | W_OK | X_OK) != 0)
        return error_errno(errno, "cannot write profiles to the folder %s", folder_name(shelf));
    AUTO(members_free) member_list members = list_members(shelf);
    shelf->last_ms = members.count > 0 ? members.items[0].ms : 0;
    /* An earlier start with a higher limit may have left no room for a first draft. */
    keep_to_limit(shelf);
    return NULL;
}

void shelf_free(struct shelf *shelf)
{
    free(shelf->folder);
    free(shelf->stem);
}

char *shelf_draft_path(const struct shelf *shelf, enum draft_kind kind, int64_t realtime_ns)
{
    return mem_printf("%s.%s.%" PRId64 "-%d.%s", shelf->folder, shelf->stem, realtime_ns, getpid(),
                      draft_endings[kind]);
}

/* So that a crash of the machine leaves no name without its content. */
static struct error *make_durable(const char *path)
{
    AUTO_CLOSE int fd = file_open_regular(path);
    if (fd < 0 || (fdatasync(fd) != 0 && errno != EINVAL))
        return error_errno(errno, "cannot write %s", path);
    return NULL;
}

/* Names rise even if the clock is set back, and none is ever replaced. */
static struct error *give_name(struct shelf *shelf, const char *draft, int64_t ms, char **result)
{
    TRY(make_durable(draft));
    bool is_compressed = file_is_compressed(draft);
    for (ms = GREATEST(ms, shelf->last_ms + 1);; ms++) {
        AUTO_FREE char *path = member_path(shelf, ms, is_compressed);
        bool is_linked = link(draft, path) == 0;
        if (!is_linked && (errno == EEXIST || access(path, F_OK) == 0))
            continue;
        if (!is_linked && rename(draft, path) != 0)
            return error_errno(errno, "cannot create %s", path);
        shelf->last_ms = ms;
        *result = TAKE(path);
        return NULL;
    }
}

static struct error *publish(struct shelf *shelf, const char *draft, int64_t realtime_ns,
                             char **path)
{
    bool must_compress = shelf->compresses && !file_is_compressed(draft);
    /* A disk that has no room for the packed copy has the plain one already. */
    if (must_compress)
        error_free(compress_in_place(draft));
    TRY(give_name(shelf, draft, realtime_ns / MILLISECOND, path));
    unlink(draft);
    keep_to_limit(shelf);
    return NULL;
}

struct error *shelf_publish(struct shelf *shelf, const char *draft, int64_t realtime_ns,
                            char **path)
{
    struct error *error = publish(shelf, draft, realtime_ns, path);
    if (error)
        unlink(draft);
    return error;
}

/* What follows the pid in the name of a draft whose tare has gone; otherwise NULL. */
static const char *parse_orphan(const struct shelf *shelf, const char *name, int64_t *realtime_ns)
{
    const char *numbers = name[0] == '.' ? after_stem(shelf, name + 1) : NULL;
    if (!numbers)
        return NULL;
    char *rest;
    *realtime_ns = strtoll(numbers, &rest, 10);
    long pid = *realtime_ns > 0 && *rest == '-' ? strtol(rest + 1, &rest, 10) : 0;
    if (pid <= 0 || pid > INT32_MAX || *rest != '.')
        return NULL;
    /* In a container each start may have the same pid. */
    bool is_gone = pid == getpid() || process_is_gone((pid_t)pid);
    return is_gone ? rest + 1 : NULL;
}

/* Its tare may have died between giving it its name and taking away the old one. */
static bool is_published(const struct shelf *shelf, const char *draft)
{
    struct stat file;
    if (stat(draft, &file) != 0 || file.st_nlink == 1)
        return false;
    AUTO(members_free) member_list members = list_members(shelf);
    VECTOR_EACH (member, &members) {
        if (path_leads_to(member->path, &file))
            return true;
    }
    return false;
}

/* Closes it, and returns whether it holds anything. An empty one is deleted. One that cannot be
 * opened is left for its owner, who may be on another host. */
static bool salvage(const struct shelf *shelf, const char *draft)
{
    if (is_published(shelf, draft)) {
        unlink(draft);
        return false;
    }
    if (file_is_compressed(draft))
        return true;
    struct output *output;
    int64_t sources = 0;
    struct error *error = output_reopen(draft, &output);
    if (!error) {
        error = sql_integer(output_database(output), "SELECT count(*) FROM source", &sources);
        error = error_first(error, output_close(output));
    }
    if (!error && sources == 0)
        unlink(draft);
    bool is_of_use = !error && sources > 0;
    error_free(error);
    return is_of_use;
}

void shelf_recover(struct shelf *shelf, slice_list *slices)
{
    struct dirent **entries;
    int count = scandir(folder_name(shelf), &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        AUTO_FREE struct dirent *entry = entries[i];
        int64_t realtime_ns;
        const char *ending = parse_orphan(shelf, entry->d_name, &realtime_ns);
        if (!ending)
            continue;
        AUTO_FREE char *draft = mem_printf("%s%s", shelf->folder, entry->d_name);
        AUTO_FREE char *path = NULL;
        if (strcmp(ending, draft_endings[DRAFT_PROFILE]) == 0 && salvage(shelf, draft))
            error_free(publish(shelf, draft, realtime_ns, &path));
        else if (strcmp(ending, draft_endings[DRAFT_SLICE]) == 0 && salvage(shelf, draft))
            vector_push(slices, {.path = TAKE(draft)});
    }
    if (count >= 0)
        free(entries);
}
