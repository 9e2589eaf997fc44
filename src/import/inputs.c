#include "import/inputs.h"

#include "base/file.h"
#include "base/interner.h"
#include "base/text.h"
#include "import/ahead.h"
#include "import/companions.h"
#include "import/database/database.h"
#include "import/database/vendors.h"
#include "import/nsys/report.h"
#include "import/profile/merge.h"
#include "import/ranks.h"

#include <errno.h>
#include <fts.h>
#include <sys/stat.h>

struct search {
    struct input_list *list;
    const char *output;
    struct stat target; /* zeroes if the output is not there yet */
    struct interner seen;
    struct companions companions;
    path_list products; /* the folder's profiles that were made from other files */
};

static void search_free(struct search *search)
{
    interner_free(&search->seen);
    companions_free(&search->companions);
    vector_free(&search->products);
}

static bool is_output(const struct search *search, const struct stat *file)
{
    return files_are_same(file, &search->target);
}

/* A link such as "latest" would make its file count twice. */
static bool is_first_sight(struct search *search, const struct stat *file)
{
    const uint64_t identity[] = {file->st_dev, file->st_ino};
    bool is_new;
    intern_bytes(&search->seen, identity, sizeof identity, &is_new);
    return is_new;
}

static void add_path(struct input_list *list, path_list *paths, const char *path)
{
    vector_push(paths, arena_strdup(&list->arena, path));
}

/* SQLite keeps these beside a profile that is being recorded, or whose recorder was killed. */
static bool is_log_of_profile(const char *path)
{
    size_t size = strlen(path);
    return ends_with(path, size, ".tare-wal") || ends_with(path, size, ".tare-shm");
}

static struct error *consider(struct search *search, const char *path)
{
    struct input_list *list = search->list;
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode)) {
        add_path(list, &list->unknown, path);
        return NULL;
    }
    if (is_output(search, &file) || is_log_of_profile(path) || !is_first_sight(search, &file))
        return NULL;
    AUTO(input_close) struct input input = {0};
    TRY(input_open(path, &input));
    const struct importer *importer = importer_find(&input);
    TRY(TAKE(input.error));
    path_list *paths = importer ? &list->files : &list->unknown;
    if (database_is_profile(&input)) {
        input_close(&input);
        if (ends_with(path, strlen(path), ".old"))
            return NULL;
        paths = profile_is_recording(path) ? &list->profiles : &search->products;
    } else if (input_is_sqlite(&input)) {
        paths = importer && vendor_database_is_known(&input) ? &list->files : &list->databases;
    } else if (nsys_is_report(&input)) {
        paths = &list->nsys_reports;
    }
    add_path(list, paths, path);
    return NULL;
}

static int compare_entries(const FTSENT **left, const FTSENT **right)
{
    return strverscmp((*left)->fts_name, (*right)->fts_name);
}

static void close_walk(FTS **walk)
{
    if (*walk)
        fts_close(*walk);
}

static struct error *add_folder(struct search *search, char *folder)
{
    char *roots[] = {folder, NULL};
    AUTO(close_walk)
    FTS *walk = fts_open(roots, FTS_COMFOLLOW | FTS_PHYSICAL | FTS_NOCHDIR, compare_entries);
    if (!walk)
        return error_errno(errno, "cannot read %s", folder);
    for (FTSENT *entry; (entry = fts_read(walk));) {
        int kind = entry->fts_info;
        if (entry->fts_level > FTS_ROOTLEVEL &&
            (entry->fts_name[0] == '.' || is_companion(&search->companions, entry->fts_path)))
            fts_set(walk, entry, FTS_SKIP);
        else if (kind == FTS_DNR || kind == FTS_ERR || kind == FTS_NS)
            return error_errno(entry->fts_errno, "cannot read %s", entry->fts_path);
        else if (kind != FTS_D && kind != FTS_DP)
            TRY(consider(search, entry->fts_path));
    }
    return errno ? error_errno(errno, "cannot read %s", folder) : NULL;
}

static struct error *nothing_in(const struct input_list *list, const char *folder)
{
    if (list->nsys_reports.count > 0) {
        const char *report = vector_last(&list->nsys_reports);
        AUTO_FREE char *advice = nsys_report_advice(report);
        return error_new("the folder %s holds nothing to import but %s: %s", folder, report,
                         advice);
    }
    if (list->databases.count > 0)
        return error_new("the folder %s holds nothing to import; %s is a database of no known kind",
                         folder, vector_last(&list->databases));
    AUTO_FREE char *names = importer_names();
    return error_new("the folder %s holds no file in a format that tare imports (%s)", folder,
                     names);
}

static size_t count_inputs(const struct input_list *list)
{
    return list->files.count + list->profiles.count;
}

/* Beside the files that it was made from, a profile would count them twice. */
static void settle_products(struct search *search, bool are_alone)
{
    struct input_list *list = search->list;
    VECTOR_EACH (path, &search->products)
        vector_push(are_alone ? &list->profiles : &list->products, *path);
    search->products.count = 0;
}

static struct error *add_named(struct search *search, char *path)
{
    struct input_list *list = search->list;
    struct stat file;
    bool is_standard = strcmp(path, "-") == 0, exists = !is_standard && stat(path, &file) == 0;
    if (exists && S_ISDIR(file.st_mode)) {
        size_t before = count_inputs(list);
        list->has_folder = true;
        TRY(add_folder(search, path));
        settle_products(search, count_inputs(list) == before);
        return count_inputs(list) > before ? NULL : nothing_in(list, path);
    }
    if (exists && is_output(search, &file))
        return error_usage("%s is an input; choose another file for the profile", search->output);
    if (is_standard || (exists && S_ISFIFO(file.st_mode))) {
        add_path(list, &list->files, path);
        return NULL;
    }
    AUTO(input_close) struct input input = {0};
    const struct importer *importer;
    TRY(input_open(path, &input));
    bool is_profile = database_is_profile(&input);
    add_path(list, is_profile ? &list->profiles : &list->files, path);
    return is_profile ? NULL : importer_for(&input, &importer);
}

struct error *input_list_make(char *const *paths, size_t count, const char *output,
                              struct input_list *list)
{
    AUTO(search_free) struct search search = {.list = list, .output = output};
    if (output && stat(output, &search.target) != 0)
        search.target = (struct stat){0};
    for (size_t i = 0; i < count; i++)
        TRY(add_named(&search, paths[i]));
    return NULL;
}

void input_list_free(struct input_list *list)
{
    vector_free(&list->files);
    vector_free(&list->profiles);
    vector_free(&list->products);
    vector_free(&list->unknown);
    vector_free(&list->databases);
    vector_free(&list->nsys_reports);
    arena_free(&list->arena);
}

static struct error *note_passed_over(sqlite3 *db, const char *topic, const path_list *paths,
                                      const char *reason)
{
    if (paths->count == 0)
        return NULL;
    if (paths->count == 1)
        return import_note(db, topic, "%s was passed over: %s.", paths->items[0], reason);
    return import_note(db, topic, "%zu files were passed over, such as %s: %s.", paths->count,
                       paths->items[0], reason);
}

struct error *input_list_import(const struct input_list *list, enum import_use use, sqlite3 *db)
{
    TRY(profiles_merge(&list->profiles, db));
    TRY(import_reading_ahead(&list->files, db));
    if (list->has_folder || count_inputs(list) > 1)
        TRY(ranks_check(db));
    TRY(note_passed_over(db, "unknown files", &list->unknown, "it is of no known format"));
    TRY(note_passed_over(db, "databases", &list->databases, "it is a database of no known kind"));
    TRY(note_passed_over(db, "products", &list->products,
                         "it is a profile that was made from other files"));
    if (list->nsys_reports.count > 0) {
        AUTO_FREE char *advice = nsys_report_advice(list->nsys_reports.items[0]);
        TRY(note_passed_over(db, "reports", &list->nsys_reports, advice));
    }
    return import_finish(db, use);
}
