#include "store/direct.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SECTOR_BYTES = 4096 };

struct direct_file {
    sqlite3_file base;
    int fd;      /* -1 while SQLite opens it, when it counts as empty */
    int failure; /* an errno */
};

static sqlite3_vfs *usual, direct;

static int fail(struct direct_file *file, int status)
{
    file->failure = errno;
    return status;
}

static int read_at(sqlite3_file *base, void *bytes, int size, sqlite3_int64 offset)
{
    struct direct_file *file = (struct direct_file *)base;
    ssize_t got = file->fd < 0 ? 0 : pread(file->fd, bytes, (size_t)size, offset);
    if (got < 0)
        return fail(file, SQLITE_IOERR_READ);
    memset((char *)bytes + got, 0, (size_t)(size - got));
    return got == size ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
}

static int write_at(sqlite3_file *base, const void *bytes, int size, sqlite3_int64 offset)
{
    struct direct_file *file = (struct direct_file *)base;
    for (ssize_t done = 0, written; done < size; done += written) {
        written =
            pwrite(file->fd, (const char *)bytes + done, (size_t)(size - done), offset + done);
        if (written < 0)
            return fail(file, SQLITE_IOERR_WRITE);
    }
    return SQLITE_OK;
}

static int truncate_to(sqlite3_file *base, sqlite3_int64 size)
{
    struct direct_file *file = (struct direct_file *)base;
    return ftruncate(file->fd, size) == 0 ? SQLITE_OK : fail(file, SQLITE_IOERR_TRUNCATE);
}

static int measure(sqlite3_file *base, sqlite3_int64 *size)
{
    struct direct_file *file = (struct direct_file *)base;
    struct stat status = {0};
    if (file->fd >= 0 && fstat(file->fd, &status) != 0)
        return fail(file, SQLITE_IOERR_FSTAT);
    *size = status.st_size;
    return SQLITE_OK;
}

static int do_nothing(sqlite3_file *base)
{
    (void)base;
    return 0;
}

static int do_nothing_at(sqlite3_file *base, int level)
{
    (void)level;
    return do_nothing(base);
}

static int find_no_lock(sqlite3_file *base, int *is_locked)
{
    *is_locked = false;
    return do_nothing(base);
}

static int know_no_control(sqlite3_file *base, int operation, void *argument)
{
    (void)base, (void)operation, (void)argument;
    return SQLITE_NOTFOUND;
}

static int sector_size(sqlite3_file *base)
{
    (void)base;
    return SECTOR_BYTES;
}

static const sqlite3_io_methods methods = {
    .iVersion = 1,
    .xClose = do_nothing,
    .xRead = read_at,
    .xWrite = write_at,
    .xTruncate = truncate_to,
    .xSync = do_nothing_at,
    .xFileSize = measure,
    .xLock = do_nothing_at,
    .xUnlock = do_nothing_at,
    .xCheckReservedLock = find_no_lock,
    .xFileControl = know_no_control,
    .xSectorSize = sector_size,
    .xDeviceCharacteristics = do_nothing,
};

/* The others are the nameless files of sorts and temporary tables. */
static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *base, int flags,
                     int *granted)
{
    (void)vfs;
    if (!(flags & SQLITE_OPEN_MAIN_DB))
        return name ? SQLITE_CANTOPEN : usual->xOpen(usual, name, base, flags, granted);
    *(struct direct_file *)base = (struct direct_file){.base = {&methods}, .fd = -1};
    if (granted)
        *granted = flags;
    return SQLITE_OK;
}

/* A log that lies beside the name is an earlier file's. */
static int find_no_file(sqlite3_vfs *vfs, const char *name, int flags, int *exists)
{
    (void)vfs, (void)name, (void)flags;
    *exists = false;
    return SQLITE_OK;
}

static int delete_nothing(sqlite3_vfs *vfs, const char *name, int syncs)
{
    (void)vfs, (void)name, (void)syncs;
    return SQLITE_OK;
}

/* The first character is only there to keep SQLite from reading a meaning into the name. */
static int plain_name(sqlite3_vfs *vfs, const char *name, int capacity, char *result)
{
    (void)vfs;
    snprintf(result, (size_t)capacity, "%s", name + 1);
    return SQLITE_OK;
}

static void register_direct(void)
{
    enum { JOURNAL_ENDING = sizeof "-journal" };
    usual = sqlite3_vfs_find(NULL);
    direct = *usual;
    direct.zName = "tare-direct";
    direct.mxPathname = PATH_MAX + JOURNAL_ENDING;
    direct.xOpen = open_file;
    direct.xAccess = find_no_file;
    direct.xDelete = delete_nothing;
    direct.xFullPathname = plain_name;
    sqlite3_vfs_register(&direct, false);
}

static struct direct_file *file_of(sqlite3 *db)
{
    struct direct_file *file = NULL;
    sqlite3_file_control(db, "main", SQLITE_FCNTL_FILE_POINTER, (void *)&file);
    return file;
}

struct error *direct_open(int fd, const char *name, sqlite3 **db)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_direct);
    AUTO_FREE char *marked = mem_printf("=%s", name);
    AUTO_DATABASE sqlite3 *opened = NULL;
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(marked, &opened, flags, direct.zName) != SQLITE_OK)
        return error_new("cannot write %s: %s", name, sqlite3_errmsg(opened));
    file_of(opened)->fd = fd;
    *db = TAKE(opened);
    return sql_run(*db, "PRAGMA journal_mode = OFF; PRAGMA locking_mode = EXCLUSIVE");
}

struct error *direct_explain(sqlite3 *db, struct error *error)
{
    int failure = db ? file_of(db)->failure : 0;
    if (!failure)
        return error;
    error_free(error);
    return error_errno(failure, "cannot write %s", sqlite3_db_filename(db, "main"));
}
