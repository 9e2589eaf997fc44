#include "store/blank/blank.h"

#include "store/connection.h"
#include "store/format.h"

#ifdef TARE_HAS_BLANK_IMAGE

/* Making the tables takes longer than all the rest of a short recording or a small import. */
struct error *blank_add_tables(sqlite3 *db)
{
    static const unsigned char image[] = {
#include "store/blank_image.inc"
    };
    AUTO_DATABASE sqlite3 *blank = NULL;
    if (sqlite3_open(":memory:", &blank) != SQLITE_OK ||
        sqlite3_deserialize(blank, "main", (unsigned char *)image, sizeof image, sizeof image,
                            SQLITE_DESERIALIZE_READONLY) != SQLITE_OK)
        return sql_error(blank);
    return connection_copy(blank, db);
}

#else

struct error *blank_add_tables(sqlite3 *db)
{
    return format_upgrade(db, &current_format, 0);
}

#endif

struct error *blank_profile_open(sqlite3 **result)
{
    const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    AUTO_DATABASE sqlite3 *db = NULL;
    if (sqlite3_open_v2("", &db, flags, NULL) != SQLITE_OK)
        return sql_error(db);
    /* It reaches the disk only when it outgrows this many KiB. */
    TRY(sql_run(db, "PRAGMA journal_mode = MEMORY; PRAGMA cache_size = -16000"));
    TRY(blank_add_tables(db));
    *result = TAKE(db);
    return NULL;
}
