#include "cli/inputs.h"

#include "import/import.h"
#include "store/reader.h"

struct profile_paths read_profile_paths(const struct arguments *arguments, size_t index)
{
    static char usual[] = USUAL_PROFILE;
    static char *const only_usual[] = {usual};
    if (index >= arguments->operands.count)
        return (struct profile_paths){only_usual, 1};
    return (struct profile_paths){arguments->operands.items + index,
                                  arguments->operands.count - index};
}

struct error *open_any_profile(struct profile_paths paths, enum import_use use,
                               struct snapshot *snapshot)
{
    sqlite3 *db;
    TRY(import_open(paths.items, paths.count, use, &db));
    return snapshot_adopt(db, snapshot);
}

bool is_profile_file(struct profile_paths paths, const struct snapshot *snapshot)
{
    const char *name = sqlite3_db_filename(snapshot->db, "main");
    if (name && *name)
        return true;
    if (paths.count > 1)
        return false;
    /* One of an older format is read from a nameless copy too. */
    AUTO_DATABASE sqlite3 *db = NULL;
    error_free(profile_open(paths.items[0], &db));
    return db;
}
