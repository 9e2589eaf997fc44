/* Whatever is named where a profile is read. */
#include "import/import.h"

#include "import/database/database.h"
#include "import/inputs.h"
#include "import/profile/merge.h"
#include "import/source.h"
#include "store/blank/blank.h"
#include "store/reader.h"

#include <sys/stat.h>

static struct error *open_stream(const char *path, enum import_use use, sqlite3 **result)
{
    AUTO(input_close) struct input input = {0};
    TRY(input_open(path, &input));
    if (database_is_profile(&input))
        return profile_open_input(&input, path, result);
    AUTO_DATABASE sqlite3 *db = NULL;
    TRY(blank_profile_open(&db));
    TRY(import_source(&input, db));
    TRY(import_finish(db, use));
    *result = TAKE(db);
    return NULL;
}

static struct error *open_several(char *const *paths, size_t count, enum import_use use,
                                  sqlite3 **result)
{
    AUTO(input_list_free) struct input_list list = {0};
    AUTO_DATABASE sqlite3 *db = NULL;
    TRY(input_list_make(paths, count, NULL, &list));
    TRY(blank_profile_open(&db));
    TRY(input_list_import(&list, use, db));
    *result = TAKE(db);
    return NULL;
}

struct error *import_open(char *const *paths, size_t count, enum import_use use, sqlite3 **db)
{
    const char *path = paths[0];
    struct stat status;
    bool is_standard = strcmp(path, "-") == 0, exists = !is_standard && stat(path, &status) == 0;
    if (count > 1 || (exists && S_ISDIR(status.st_mode)))
        return open_several(paths, count, use, db);
    bool is_stream =
        is_standard || (exists && (S_ISREG(status.st_mode) || S_ISFIFO(status.st_mode)));
    return is_stream ? open_stream(path, use, db) : profile_open(path, db);
}
