#include "store/output.h"

#include "base/exhaustion.h"
#include "base/file.h"
#include "base/file_draft.h"
#include "store/blank/blank.h"
#include "store/connection.h"
#include "store/direct.h"
#include "store/format.h"
#include "store/place.h"

#include <errno.h>
#include <sys/file.h>
#include <unistd.h>

enum { WATCHER_TRIES = 20 };

struct output {
    char *path;
    /* Holds the lock. It outlives the connection, because closing any descriptor of a file drops
     * the locks that SQLite has on it. */
    int fd;
    enum connection_mode mode;
    sqlite3 *db;
    bool set_one_aside, is_reopened;
};

static void output_free(struct output **output)
{
    if (!*output)
        return;
    sqlite3_close_v2((*output)->db);
    cleanup_descriptor(&(*output)->fd);
    free((*output)->path);
    free(TAKE(*output));
}

static struct output *output_new(const char *path)
{
    struct output *output = NEW(struct output);
    *output = (struct output){.path = path_follow_links(path), .fd = -1};
    return output;
}

static struct error *write_draft(int fd, const char *path, const struct output_content *content)
{
    AUTO_DATABASE sqlite3 *db = NULL;
    struct error *error = direct_open(fd, path, &db);
    if (!error)
        error = blank_add_tables(db);
    if (!error && content)
        error = content->write(content->context, db);
    return direct_explain(db, error);
}

/* A network file system may report a full disk only now. */
static struct error *flush_to_server(int fd, const char *path)
{
    if (connection_mode_for(fd) == CONNECTION_ALONE && fdatasync(fd) != 0 && errno != EINVAL)
        return error_errno(errno, "cannot write %s", path);
    return NULL;
}

/* Nothing is replaced before the new file is whole. */
static struct error *create_file(struct output *output, const struct output_content *content)
{
    const char *path = output->path;
    TRY(place_check(path));
    AUTO(file_draft_close) struct file_draft draft;
    if (!file_draft_open(&draft, path))
        return error_errno(errno, "cannot create %s", path);
    flock(draft.fd, LOCK_EX | LOCK_NB);
    TRY(write_draft(draft.fd, path, content));
    TRY(flush_to_server(draft.fd, path));
    if (!file_draft_name(&draft, path))
        return error_errno(errno, "cannot create %s", path);
    TRY(place_take(path, draft.path, &output->set_one_aside));
    output->fd = take_descriptor(&draft.fd);
    return NULL;
}

struct error *output_make(const char *path, struct output_content content)
{
    AUTO(output_free) struct output *output = output_new(path);
    return create_file(output, &content);
}

/* A switch changes two bytes, so it needs no journal. One that a killed tare left behind would
 * keep out every reader, as they never write. */
static struct error *switch_to_log(struct output *output)
{
    sqlite3 *db = output->db;
    int64_t has_log;
    TRY(sql_integer(db, "SELECT journal_mode = 'wal' FROM pragma_journal_mode", &has_log));
    if (has_log)
        return NULL;
    const char *path = sqlite3_db_filename(db, "main");
    if (output->mode == CONNECTION_SHARED)
        place_reserve_log(path, output->fd);
    struct error *error = sql_run(db, "PRAGMA journal_mode = MEMORY; PRAGMA journal_mode = WAL");
    if (error)
        place_release_log(path);
    return error;
}

static struct error *start_log(struct output *output)
{
    TRY(connection_open(output->path, SQLITE_OPEN_READWRITE, output->mode, &output->db));
    /* A log survives the death of tare without syncing, and lets others read meanwhile. */
    TRY(sql_run(output->db, "PRAGMA synchronous = OFF"));
    TRY(switch_to_log(output));
    return sql_run(output->db, "PRAGMA wal_autocheckpoint = 0; SELECT count(*) FROM source");
}

struct error *output_create(const char *path, struct output **result)
{
    AUTO(output_free) struct output *output = output_new(path);
    TRY(create_file(output, NULL));
    output->mode = connection_mode_for(output->fd);
    struct error *error = start_log(output);
    if (error && output->mode == CONNECTION_SHARED) {
        error_free(error);
        sqlite3_close_v2(TAKE(output->db));
        place_release_log(output->path);
        output->mode = CONNECTION_ALONE;
        error = start_log(output);
    }
    if (error) {
        output_discard(TAKE(output));
        return error;
    }
    *result = TAKE(output);
    return NULL;
}

struct error *output_reopen(const char *path, struct output **result)
{
    AUTO(output_free) struct output *output = output_new(path);
    output->is_reopened = true;
    exhaustion_name_output(path);
    output->fd = file_open_regular(path);
    if (output->fd < 0)
        return error_errno(errno, "cannot open %s", path);
    TRY(place_claim(path, output->fd));
    output->mode = connection_mode_for(output->fd);
    TRY(connection_open(path, SQLITE_OPEN_READWRITE, output->mode, &output->db));
    TRY(sql_run(output->db, "PRAGMA trusted_schema = OFF"));
    int version = 0;
    TRY(format_check(output->db, path, &current_format, &version));
    if (sqlite3_db_readonly(output->db, "main"))
        return error_errno(EACCES, "cannot change %s", path);
    TRY(switch_to_log(output));
    if (version < current_format.version)
        TRY(format_upgrade(output->db, &current_format, version));
    *result = TAKE(output);
    return NULL;
}

sqlite3 *output_database(const struct output *output)
{
    return output->db;
}

void output_checkpoint(struct output *output)
{
    /* If it fails the log still has everything, and closing reports the cause. */
    sqlite3_wal_checkpoint_v2(output->db, "main", SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
}

static struct error *end_log(sqlite3 *db)
{
    /* SQLite deletes the log, and then marks the file as having none. A reader that got in between
     * would make a new log and leave it there. */
    TRY(sql_run(db, "PRAGMA locking_mode = EXCLUSIVE"));
    for (int tries = 1;; tries++) {
        int status = sqlite3_exec(db, "PRAGMA journal_mode = MEMORY", NULL, NULL, NULL);
        if (status == SQLITE_OK)
            return NULL;
        if (status != SQLITE_BUSY)
            return sql_error(db);
        /* Someone keeps it open. It is whole, and SQLite removes the log when they close it. */
        if (tries == WATCHER_TRIES)
            return NULL;
        sqlite3_sleep(50);
    }
}

/* The command may clean the folder that it is recorded in. The open file still has everything. */
static struct error *replace_if_deleted(struct output **output)
{
    if (place_holds((*output)->path, (*output)->fd))
        return NULL;
    AUTO(output_free) struct output *copy = NULL;
    struct error *error = output_create((*output)->path, &copy);
    if (error)
        return error_wrap(error, "the profile was moved or deleted meanwhile");
    TRY(connection_copy((*output)->db, copy->db));
    output_free(output);
    *output = TAKE(copy);
    return NULL;
}

/* SQLite knows the file by its absolute name, which changes when a folder above it is renamed. */
static struct error *follow_if_moved(struct output *output)
{
    if (place_holds(sqlite3_db_filename(output->db, "main"), output->fd))
        return NULL;
    sqlite3_close_v2(TAKE(output->db));
    return start_log(output);
}

struct error *output_close(struct output *closing)
{
    AUTO(output_free) struct output *output = closing;
    TRY(replace_if_deleted(&output));
    TRY(follow_if_moved(output));
    sqlite3_busy_timeout(output->db, 0);
    output_checkpoint(output);
    TRY(end_log(output->db));
    return flush_to_server(output->fd, output->path);
}

void output_discard(struct output *discarded)
{
    if (discarded->is_reopened) {
        error_free(output_close(discarded));
        return;
    }
    AUTO(output_free) struct output *output = discarded;
    sqlite3_close_v2(TAKE(output->db));
    place_give_back(output->path, output->set_one_aside);
}

struct error *output_close_or_discard(struct output *output, struct error *failure)
{
    if (failure) {
        output_discard(output);
        return failure;
    }
    AUTO_FREE char *path = mem_strdup(output->path);
    struct error *error = output_close(output);
    if (error)
        place_give_back(path, false);
    return error;
}
