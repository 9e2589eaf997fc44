#include "store/library.h"

#include "base/memory.h"
#include "store/sql.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

static sqlite3_mem_methods usual;

/* Otherwise a lack of memory would pass for a NULL, in each value that is read or bound. */
static void *allocate(int size)
{
    return mem_checked(usual.xMalloc(size));
}

static void *resize(void *memory, int size)
{
    return mem_checked(usual.xRealloc(memory, size));
}

static int open_and_note(const char *path, int flags, int mode)
{
    int fd = open(path, flags, mode);
    if (fd < 0)
        sql_note_errno();
    return fd;
}

static ssize_t write_and_note(int fd, const void *bytes, size_t size, off64_t offset)
{
    ssize_t written = pwrite64(fd, bytes, size, offset);
    if (written < 0)
        sql_note_errno();
    return written;
}

/* A build of SQLite has one of the two calls that write. */
static void watch_calls(void)
{
    sqlite3_vfs *files = sqlite3_vfs_find(NULL);
    files->xSetSystemCall(files, "open", (sqlite3_syscall_ptr)open_and_note);
    files->xSetSystemCall(files, "pwrite", (sqlite3_syscall_ptr)write_and_note);
    files->xSetSystemCall(files, "pwrite64", (sqlite3_syscall_ptr)write_and_note);
}

void store_configure_sqlite(void)
{
    /* Keeping count of its memory takes a lock for each allocation. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    sqlite3_config(SQLITE_CONFIG_GETMALLOC, &usual);
    sqlite3_mem_methods methods = usual;
    methods.xMalloc = allocate;
    methods.xRealloc = resize;
    sqlite3_config(SQLITE_CONFIG_MALLOC, &methods);
    watch_calls();
}
