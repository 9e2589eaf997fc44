#include "store/connection.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/vfs.h>

enum { BUSY_TIMEOUT_MS = 2000 };

struct error *connection_open(const char *path, int flags, enum connection_mode mode, sqlite3 **db)
{
    /* SQLite gives a meaning of its own to relative names such as ":memory:" and "file:x". */
    AUTO_FREE char *name = mem_printf("%s%s", path[0] == '/' ? "" : "./", path);
    AUTO_DATABASE sqlite3 *opened = NULL;
    const char *vfs = mode == CONNECTION_ALONE ? "unix-none" : NULL;
    if (sqlite3_open_v2(name, &opened, flags | SQLITE_OPEN_NOMUTEX, vfs) != SQLITE_OK) {
        int cause = sqlite3_system_errno(opened);
        return error_errno(cause ? cause : EIO, "cannot open %s", path);
    }
    sqlite3_busy_timeout(opened, BUSY_TIMEOUT_MS);
    /* A reader that takes no locks would believe itself the last user, and remove the log. */
    if (flags & SQLITE_OPEN_READONLY)
        sqlite3_db_config(opened, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    /* In exclusive mode SQLite keeps the log's index on the heap, not in a shared map. */
    if (mode == CONNECTION_ALONE)
        TRY(sql_run(opened, "PRAGMA locking_mode = EXCLUSIVE"));
    *db = TAKE(opened);
    return NULL;
}

struct error *connection_copy(sqlite3 *from, sqlite3 *to)
{
    sqlite3_backup *backup = sqlite3_backup_init(to, "main", from, "main");
    if (!backup)
        return sql_error(to);
    sqlite3_backup_step(backup, -1);
    return sqlite3_backup_finish(backup) == SQLITE_OK ? NULL : sql_error(to);
}

static bool is_network_file_system(int fd)
{
    static const uint32_t magics[] = {
        0x6969,     /* NFS */
        0xff534d42, /* CIFS */
        0xfe534d42, /* SMB2 */
        0x0bd00bd0, /* Lustre */
        0x47504653, /* GPFS */
        0x19830326, /* BeeGFS */
        0x00c36400, /* Ceph */
        0x5346414f, /* AFS */
        0x01021997, /* 9P */
        0x65735546, /* FUSE */
    };
    struct statfs status;
    if (fstatfs(fd, &status) != 0)
        return true;
    for (size_t i = 0; i < COUNT_OF(magics); i++) {
        if ((uint32_t)status.f_type == magics[i])
            return true;
    }
    return false;
}

enum connection_mode connection_mode_for(int fd)
{
    struct flock probe = {.l_type = F_RDLCK, .l_len = 1};
    if (is_network_file_system(fd) || fcntl(fd, F_GETLK, &probe) != 0)
        return CONNECTION_ALONE;
    void *map = mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, 0);
    if (map == MAP_FAILED)
        return CONNECTION_ALONE;
    munmap(map, 1);
    return CONNECTION_SHARED;
}
