#include "cli/destination.h"

#include "base/file.h"
#include "base/sqlite_header.h"
#include "cli/terminal.h"

#include <sys/stat.h>
#include <unistd.h>

/* While it is recorded, a profile is also in the files that SQLite keeps beside it. */
static bool is_log_of(const struct stat *file, const struct snapshot *snapshot)
{
    static const char *const endings[] = {"-wal", "-shm", "-journal"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        AUTO_FREE char *part =
            mem_printf("%s%s", sqlite3_db_filename(snapshot->db, "main"), endings[i]);
        if (path_leads_to(part, file))
            return true;
    }
    return false;
}

/* Only the profile knows which files a folder gave. */
static struct error *find_among_inputs(const struct stat *file, const struct snapshot *snapshot,
                                       bool *is_read)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(snapshot->db,
                    "SELECT value FROM metadata WHERE name = 'input' AND value NOT NULL", &row));
    while (sql_next_row(row, &error))
        *is_read |= path_leads_to(sql_column_text(row, 0), file);
    return error;
}

struct error *destination_check(const char *output, struct profile_paths paths,
                                const struct snapshot *snapshot)
{
    struct stat file;
    if (stat(output, &file) != 0)
        return NULL;
    bool is_read = is_log_of(&file, snapshot);
    for (size_t i = 0; i < paths.count; i++)
        is_read |= path_leads_to(paths.items[i], &file);
    if (!*sqlite3_db_filename(snapshot->db, "main"))
        TRY(find_among_inputs(&file, snapshot, &is_read));
    if (is_read)
        return error_usage("%s is the profile that is being read; choose another file", output);
    return NULL;
}

bool destination_is_standard(const char *output)
{
    struct stat standard;
    return strcmp(output, "-") == 0 ||
           (fstat(STDOUT_FILENO, &standard) == 0 && path_leads_to(output, &standard));
}

struct error *destination_open(const char *output, struct replacement *file)
{
    if (!*output)
        return error_usage("the name of the file to write is empty");
    if (destination_is_standard(output))
        return NULL;
    TRY(sqlite_header_protect(output));
    return replacement_open(output, file);
}

FILE *destination_stream(const struct replacement *file)
{
    return file->stream ? file->stream : stdout;
}

struct error *destination_commit(struct replacement *file)
{
    return file->stream ? replacement_commit(file) : terminal_flush_output();
}
