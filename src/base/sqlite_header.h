/* What the first bytes of an SQLite file say, for those who must know before SQLite opens it. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

/* The application ids of tare's own files: "tare" and "tarb". */
enum { PROFILE_APPLICATION_ID = 0x74617265, BENCHMARKS_APPLICATION_ID = 0x74617262 };

enum { SQLITE_HEADER_BYTES = 100 };

/* All zeroes for what is no database, and for the fields that are not among the bytes given. */
struct sqlite_header {
    bool is_database;
    bool has_log; /* it is in WAL mode */
    uint32_t application_id;
    int64_t page_size;
    int64_t size; /* of the whole database, in bytes */
};

struct sqlite_header sqlite_header_parse(const void *start, size_t size);
struct sqlite_header sqlite_header_read(int fd);
/* It closes a descriptor of the file, which drops any locks that this process has on it. */
struct sqlite_header sqlite_header_of(const char *path);

/* Fails if `path` is a profile or a benchmark database: no other output may take their place. */
MUST_CHECK struct error *sqlite_header_protect(const char *path);
