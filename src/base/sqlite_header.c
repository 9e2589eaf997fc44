#include "base/sqlite_header.h"

#include "base/cursor.h"
#include "base/file.h"
#include "base/memory.h"

#include <string.h>
#include <unistd.h>

/* https://www.sqlite.org/fileformat2.html#the_database_header */
enum {
    AT_PAGE_SIZE = 16,
    AT_WRITE_VERSION = 18,
    AT_CHANGE_COUNTER = 24,
    AT_PAGE_COUNT = 28,
    AT_APPLICATION_ID = 68,
    AT_COUNT_IS_VALID_FOR = 92,
    WRITE_VERSION_WAL = 2,
    LARGEST_PAGE = 65536, /* is written as 1 */
};

static uint32_t field_at(struct cursor fields, size_t offset, size_t size)
{
    cursor_seek(&fields, offset);
    return (uint32_t)cursor_uint(&fields, size);
}

struct sqlite_header sqlite_header_parse(const void *start, size_t size)
{
    static const char sign[] = "SQLite format 3";
    if (size < sizeof sign || memcmp(start, sign, sizeof sign) != 0)
        return (struct sqlite_header){0};
    uint8_t bytes[SQLITE_HEADER_BYTES] = {0};
    memcpy(bytes, start, LEAST(size, sizeof bytes));
    struct cursor fields = cursor_over(bytes, sizeof bytes);
    fields.big_endian = true;
    uint32_t page_size = field_at(fields, AT_PAGE_SIZE, 2);
    struct sqlite_header header = {
        .is_database = true,
        .has_log = bytes[AT_WRITE_VERSION] == WRITE_VERSION_WAL,
        .application_id = field_at(fields, AT_APPLICATION_ID, 4),
        .page_size = page_size == 1 ? LARGEST_PAGE : page_size,
    };
    if (field_at(fields, AT_CHANGE_COUNTER, 4) == field_at(fields, AT_COUNT_IS_VALID_FOR, 4))
        header.size = header.page_size * field_at(fields, AT_PAGE_COUNT, 4);
    return header;
}

struct sqlite_header sqlite_header_read(int fd)
{
    uint8_t bytes[SQLITE_HEADER_BYTES];
    ssize_t size = pread(fd, bytes, sizeof bytes, 0);
    return sqlite_header_parse(bytes, size > 0 ? (size_t)size : 0);
}

struct sqlite_header sqlite_header_of(const char *path)
{
    AUTO_CLOSE int fd = file_open_regular(path);
    return fd < 0 ? (struct sqlite_header){0} : sqlite_header_read(fd);
}

struct error *sqlite_header_protect(const char *path)
{
    uint32_t id = sqlite_header_of(path).application_id;
    if (id != PROFILE_APPLICATION_ID && id != BENCHMARKS_APPLICATION_ID)
        return NULL;
    return error_usage("%s is a %s, which this output would replace; choose another file", path,
                       id == PROFILE_APPLICATION_ID ? "profile" : "benchmark database");
}
