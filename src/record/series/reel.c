#include "record/series/reel.h"

#include "base/clock.h"
#include "derive/zoom/build.h"
#include "import/profile/merge.h"
#include "store/output.h"

#include <unistd.h>

static void drop_until(struct reel *reel, int64_t time)
{
    size_t kept = 0;
    VECTOR_EACH (slice, &reel->slices) {
        if (slice->end_ts > time) {
            reel->slices.items[kept++] = *slice;
            continue;
        }
        unlink(slice->path);
        free(slice->path);
    }
    reel->slices.count = kept;
}

void reel_add(struct reel *reel, const char *path, int64_t end_ts)
{
    vector_push(&reel->slices, {mem_strdup(path), end_ts});
    drop_until(reel, end_ts - reel->keep_ns);
}

struct saving {
    const struct reel *reel;
    const char *reason;
};

static struct error *join_slices(void *context, sqlite3 *db)
{
    const struct saving *saving = context;
    AUTO_VECTOR path_list paths = {0};
    VECTOR_EACH (slice, &saving->reel->slices)
        vector_push(&paths, slice->path);
    TRY(profiles_merge(&paths, db));
    TRY(sql_run(db, "DELETE FROM metadata WHERE name = 'input'"));
    AUTO_FINALIZE sqlite3_stmt *fact = NULL;
    TRY(sql_prepare(db, "INSERT INTO metadata SELECT id, 'saved_because', ? FROM source", &fact));
    sqlite3_bind_text(fact, 1, saving->reason, -1, SQLITE_STATIC);
    TRY(sql_finish(fact));
    return zoom_derive(db);
}

struct error *reel_save(const struct reel *reel, struct shelf *shelf, const char *reason,
                        char **path)
{
    int64_t realtime_ns = clock_ns(CLOCK_REALTIME);
    AUTO_FREE char *draft = shelf_draft_path(shelf, DRAFT_PROFILE, realtime_ns);
    TRY(output_make(draft, (struct output_content){join_slices, &(struct saving){reel, reason}}));
    return shelf_publish(shelf, draft, realtime_ns, path);
}

void reel_forget(struct reel *reel)
{
    VECTOR_EACH (slice, &reel->slices)
        free(slice->path);
    reel->slices.count = 0;
}

void reel_free(struct reel *reel)
{
    drop_until(reel, INT64_MAX);
    vector_free(&reel->slices);
}
