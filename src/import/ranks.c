#include "import/ranks.h"

#include "base/file.h"
#include "base/ranges.h"
#include "base/text.h"
#include "import/format.h"
#include "import/resources.h"

#include <ctype.h>
#include <inttypes.h>

enum { MOST_RANK_DIGITS = 7, MOST_FOLDERS_UP = 3 };

/* "rank3", "Rank_3", "rank-03" */
static int64_t rank_at(const char *text)
{
    if (!starts_with_caseless(text, "rank"))
        return NO_NUMBER;
    text += strlen("rank");
    text += *text == '-' || *text == '_';
    size_t digits = strspn(text, "0123456789");
    return digits > 0 && digits <= MOST_RANK_DIGITS ? strtoll(text, NULL, 10) : NO_NUMBER;
}

int64_t rank_of_path(const char *path)
{
    const char *name = path_basename(path);
    for (const char *at = name; *at; at++) {
        if ((at == name || !isalpha((unsigned char)at[-1])) && rank_at(at) != NO_NUMBER)
            return rank_at(at);
    }
    /* The folders above a job may be called anything, so theirs must start with the word. */
    for (int level = 0; level < MOST_FOLDERS_UP && name > path; level++) {
        do
            name--;
        while (name > path && name[-1] != '/');
        if (rank_at(name) != NO_NUMBER)
            return rank_at(name);
    }
    return NO_NUMBER;
}

struct census {
    struct ranges missing, repeated;
    int64_t present, unknown;
};

static struct error *take_census(sqlite3 *db, struct census *census)
{
    AUTO_FINALIZE sqlite3_stmt *ranks = NULL;
    TRY(sql_prepare(db, import_count_ranks_sql, &ranks));
    int64_t next = 0, world_size = 0;
    struct error *error = NULL;
    while (sql_next_row(ranks, &error)) {
        int64_t rank = sqlite3_column_int64(ranks, 0), files = sqlite3_column_int64(ranks, 1);
        if (rank < 0 || rank > INT32_MAX) {
            census->unknown += files;
            continue;
        }
        world_size = GREATEST(world_size, (int64_t)sqlite3_column_int64(ranks, 2));
        census->present++;
        ranges_add(&census->missing, next, rank - 1);
        if (files > 1)
            ranges_add(&census->repeated, rank, rank);
        next = rank + 1;
    }
    ranges_add(&census->missing, next, world_size - 1);
    return error;
}

struct error *ranks_check(sqlite3 *db)
{
    struct census census = {0};
    TRY(take_census(db, &census));
    const struct ranges *missing = &census.missing, *repeated = &census.repeated;
    if (missing->count > 0)
        TRY(import_note(db, "missing ranks", "%s %s of the job %s missing.",
                        missing->count == 1 ? "Rank" : "Ranks", missing->text,
                        missing->count == 1 ? "is" : "are"));
    if (repeated->count > 0)
        TRY(import_note(db, "repeated ranks",
                        "There is more than one file of %s %s, and each is a source of its own.",
                        repeated->count == 1 ? "rank" : "ranks", repeated->text));
    if (census.present > 0 && census.unknown > 0)
        TRY(import_note(db, "unknown ranks",
                        "%" PRId64
                        " of the traces %s no rank; a name such as rank3.json gives one.",
                        census.unknown, census.unknown == 1 ? "has" : "have"));
    return NULL;
}
