#include "server/store_pool.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/litter.h"
#include "import/import.h"
#include "store/direct.h"
#include "store/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    MOST_IDLE = 4,     /* each holds the profile's stacks once it has loaded them */
    QUIET_SECONDS = 5, /* a recorder commits at least once a second */
};

struct loan {
    struct snapshot snapshot; /* first, so that its address is the loan's */
    int64_t version;
    bool is_finished;
};

struct store_pool {
    char *path, *log_path;
    enum connection_mode mode;
    bool is_temporary;
    pthread_mutex_t lock;
    VECTOR(struct loan *) idle;
    pthread_mutex_t timeline_lock;
    struct timeline timeline;
};

static struct error *copy_to_file(sqlite3 *db, struct store_pool *pool)
{
    pool->path = file_temporary_name();
    pool->is_temporary = true;
    litter_add(pool->path);
    AUTO_CLOSE int fd = open(pool->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_errno(errno, "cannot make a file in %s", file_temporary_folder());
    AUTO_DATABASE sqlite3 *copy = NULL;
    TRY(direct_open(fd, pool->path, &copy));
    return direct_explain(copy, connection_copy(db, copy));
}

/* A damaged profile is refused now, and the first request finds a snapshot ready. */
static struct error *try_out(struct store_pool *pool)
{
    struct snapshot *snapshot = NULL;
    TRY(profile_choose_mode(pool->path, &pool->mode));
    TRY(store_pool_borrow(pool, &snapshot));
    store_pool_return(pool, snapshot, false);
    return NULL;
}

struct error *store_pool_open(char *const *paths, size_t count, struct store_pool **result)
{
    AUTO_DATABASE sqlite3 *db = NULL;
    TRY(import_open(paths, count, IMPORT_FOR_SQL, &db));
    struct store_pool *pool = NEW(struct store_pool);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_mutex_init(&pool->timeline_lock, NULL);
    const char *file = sqlite3_db_filename(db, "main");
    struct error *error = NULL;
    if (file && access(file, R_OK) == 0)
        pool->path = mem_strdup(file);
    else
        error = copy_to_file(db, pool);
    pool->log_path = mem_printf("%s-wal", pool->path);
    sqlite3_close_v2(TAKE(db));
    if (!error)
        error = try_out(pool);
    if (error)
        store_pool_close(pool);
    else
        *result = pool;
    return error;
}

static void end_loan(struct loan *loan)
{
    snapshot_close(&loan->snapshot);
    free(loan);
}

void store_pool_close(struct store_pool *pool)
{
    if (!pool)
        return;
    VECTOR_EACH (loan, &pool->idle)
        end_loan(*loan);
    vector_free(&pool->idle);
    if (pool->is_temporary)
        litter_remove(pool->path);
    free(pool->log_path);
    timeline_free(&pool->timeline);
    pthread_mutex_destroy(&pool->timeline_lock);
    pthread_mutex_destroy(&pool->lock);
    free(pool->path);
    free(pool);
}

struct error *store_pool_connect(const struct store_pool *pool, struct snapshot *snapshot)
{
    sqlite3 *db;
    TRY(profile_open_in(pool->path, pool->mode, &current_format, &db));
    return snapshot_adopt(db, snapshot);
}

bool store_pool_is_written(const struct store_pool *pool)
{
    struct stat log;
    return stat(pool->log_path, &log) == 0 && log.st_size > 0 &&
           time(NULL) - log.st_mtime < QUIET_SECONDS;
}

static uint64_t hash_status(const char *path, uint64_t seed)
{
    struct stat status;
    if (stat(path, &status) != 0 || status.st_size == 0)
        return seed;
    int64_t facts[] = {(int64_t)status.st_ino, status.st_size, timespec_ns(status.st_mtim)};
    return XXH3_64bits_withSeed(facts, sizeof facts, seed);
}

int64_t store_pool_version(const struct store_pool *pool)
{
    return (int64_t)(hash_status(pool->log_path, hash_status(pool->path, 0)) >> 11);
}

static struct loan *take_idle(struct store_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    struct loan *loan = pool->idle.count > 0 ? pool->idle.items[--pool->idle.count] : NULL;
    pthread_mutex_unlock(&pool->lock);
    return loan;
}

static struct error *open_loan(const struct store_pool *pool, struct loan *loan)
{
    int64_t unfinished;
    TRY(store_pool_connect(pool, &loan->snapshot));
    TRY(sql_integer(loan->snapshot.db, "SELECT count(*) FROM source WHERE NOT complete",
                    &unfinished));
    loan->is_finished = unfinished == 0 && access(pool->log_path, F_OK) != 0;
    return NULL;
}

struct error *store_pool_borrow(struct store_pool *pool, struct snapshot **snapshot)
{
    int64_t version = store_pool_version(pool);
    struct loan *loan;
    while ((loan = take_idle(pool)) && loan->version != version)
        end_loan(loan);
    struct error *error;
    if (loan) {
        error = sql_run(loan->snapshot.db, "BEGIN");
    } else {
        loan = NEW(struct loan);
        loan->version = version;
        error = open_loan(pool, loan);
    }
    if (error)
        end_loan(loan);
    else
        *snapshot = &loan->snapshot;
    return error;
}

bool store_pool_is_finished(const struct snapshot *snapshot)
{
    return ((const struct loan *)snapshot)->is_finished;
}

/* An idle snapshot holds no lock, so `tare symbolize` can write. None is kept of a profile that is
 * being recorded, because the recorder cannot remove its log while another connection is open. */
void store_pool_return(struct store_pool *pool, struct snapshot *snapshot, bool has_failed)
{
    struct loan *loan = (struct loan *)snapshot;
    snapshot_restore_callsites(snapshot);
    bool is_kept = !has_failed && loan->is_finished &&
                   sqlite3_exec(snapshot->db, "COMMIT", NULL, NULL, NULL) == SQLITE_OK;
    pthread_mutex_lock(&pool->lock);
    is_kept &= pool->idle.count < MOST_IDLE;
    if (is_kept)
        vector_push(&pool->idle, loan);
    pthread_mutex_unlock(&pool->lock);
    if (!is_kept)
        end_loan(loan);
}

struct timeline *store_pool_lock_timeline(struct store_pool *pool)
{
    pthread_mutex_lock(&pool->timeline_lock);
    return &pool->timeline;
}

void store_pool_unlock_timeline(struct store_pool *pool)
{
    pthread_mutex_unlock(&pool->timeline_lock);
}
