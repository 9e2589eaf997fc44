#include "store/library.h"

#include "base/memory.h"

#include <sqlite3.h>

static sqlite3_mem_methods usual;

/* Otherwise a lack of memory would pass for a NULL, in each value that is read or bound. */
static void *checked(void *memory)
{
    if (!memory)
        mem_exhausted();
    return memory;
}

static void *allocate(int size)
{
    return checked(usual.xMalloc(size));
}

static void *resize(void *memory, int size)
{
    return checked(usual.xRealloc(memory, size));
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
}
