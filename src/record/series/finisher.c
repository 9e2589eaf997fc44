#include "record/series/finisher.h"

#include "base/clock.h"
#include "base/condition.h"
#include "base/quantity.h"
#include "derive/zoom/build.h"
#include "record/series/reel.h"

#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>

#define NAMING_STEP (50 * MILLISECOND)

struct finisher {
    pthread_t thread;
    atomic_bool is_hurried;

    /* The thread's own. */
    struct shelf *shelf;
    struct reel reel;
    char *last_path;
    struct error *failure; /* of the last draft */
    int64_t failures_in_a_row;

    pthread_mutex_t lock;
    pthread_cond_t has_changed;
    VECTOR(struct draft *) drafts; /* the first is being finished */
    VECTOR(char *) messages;
    bool is_stopping;
};

__attribute__((format(printf, 2, 3))) static void say(struct finisher *finisher, const char *format,
                                                      ...)
{
    char *message = FORMAT_ARGUMENTS(format);
    pthread_mutex_lock(&finisher->lock);
    vector_push(&finisher->messages, message);
    pthread_mutex_unlock(&finisher->lock);
}

/* After a failure no file is left. */
static struct error *close_draft(struct finisher *finisher, struct draft *draft)
{
    while (draft->sink && !sink_wait_for_names(draft->sink, clock_now() + NAMING_STEP) &&
           !finisher->is_hurried)
        continue;
    struct error *error = draft->sink ? sink_close(draft->sink) : draft->failure;
    if (!draft->output)
        return error;
    /* The profile is whole without them. */
    if (!error && !finisher->reel.keep_ns)
        error_free(zoom_derive(output_database(draft->output)));
    return output_close_or_discard(draft->output, error);
}

static struct error *finish_draft(struct finisher *finisher, struct draft *draft, char **path)
{
    struct reel *reel = &finisher->reel;
    struct error *error = close_draft(finisher, draft);
    if (!reel->keep_ns)
        return error ? error
                     : shelf_publish(finisher->shelf, draft->path, draft->realtime_ns, path);
    if (!error)
        reel_add(reel, draft->path, draft->end_ts);
    if (!draft->save_reason || reel->slices.count == 0)
        return error;
    error = error_first(error, reel_save(reel, finisher->shelf, draft->save_reason, path));
    if (*path)
        say(finisher, "saved %s, because %s", *path, draft->save_reason);
    return error;
}

/* A disk may stay full for days, so only the start and the end of a trouble are told. */
static void take_outcome(struct finisher *finisher, struct error *error, char *path)
{
    if (error && finisher->failures_in_a_row++ == 0)
        say(finisher, "%s; the recording goes on, and what cannot be written is lost",
            error->message);
    if (!error && finisher->failures_in_a_row > 0) {
        say(finisher, "writing works again; profiles lost: %s",
            format_count(finisher->failures_in_a_row).text);
        finisher->failures_in_a_row = 0;
    }
    error_free(finisher->failure);
    finisher->failure = error;
    if (path) {
        free(finisher->last_path);
        finisher->last_path = path;
    }
}

static struct draft *await_draft(struct finisher *finisher)
{
    pthread_mutex_lock(&finisher->lock);
    while (finisher->drafts.count == 0 && !finisher->is_stopping)
        pthread_cond_wait(&finisher->has_changed, &finisher->lock);
    struct draft *draft = finisher->drafts.count > 0 ? finisher->drafts.items[0] : NULL;
    pthread_mutex_unlock(&finisher->lock);
    return draft;
}

static void drop_draft(struct finisher *finisher, struct draft *draft)
{
    free(draft->path);
    free(draft->save_reason);
    free(draft);
    pthread_mutex_lock(&finisher->lock);
    memmove(finisher->drafts.items, finisher->drafts.items + 1,
            --finisher->drafts.count * sizeof(struct draft *));
    pthread_cond_broadcast(&finisher->has_changed);
    pthread_mutex_unlock(&finisher->lock);
}

static void *finish_drafts(void *context)
{
    struct finisher *finisher = context;
    for (struct draft *draft; (draft = await_draft(finisher));) {
        char *path = NULL;
        struct error *error = finish_draft(finisher, draft, &path);
        take_outcome(finisher, error, path);
        drop_draft(finisher, draft);
        /* Otherwise the busiest minute would set tare's size for good. */
        malloc_trim(0);
    }
    return NULL;
}

struct error *finisher_start(struct shelf *shelf, int64_t keep_ns, struct finisher **result)
{
    AUTO_FREE struct finisher *finisher = NEW(struct finisher);
    *finisher = (struct finisher){
        .shelf = shelf, .reel = {.keep_ns = keep_ns}, .lock = PTHREAD_MUTEX_INITIALIZER};
    monotonic_condition_init(&finisher->has_changed);
    int cause = pthread_create(&finisher->thread, NULL, finish_drafts, finisher);
    if (cause != 0)
        return error_errno(cause, "cannot start a thread");
    pthread_setname_np(finisher->thread, "tare-finish");
    *result = TAKE(finisher);
    return NULL;
}

void finisher_add(struct finisher *finisher, struct draft *draft)
{
    pthread_mutex_lock(&finisher->lock);
    vector_push(&finisher->drafts, draft);
    pthread_cond_broadcast(&finisher->has_changed);
    pthread_mutex_unlock(&finisher->lock);
}

size_t finisher_backlog(struct finisher *finisher)
{
    pthread_mutex_lock(&finisher->lock);
    size_t count = finisher->drafts.count;
    pthread_mutex_unlock(&finisher->lock);
    return count;
}

void finisher_report(struct finisher *finisher, void (*tell)(const char *message))
{
    pthread_mutex_lock(&finisher->lock);
    VECTOR_EACH (message, &finisher->messages) {
        tell(*message);
        free(*message);
    }
    vector_free(&finisher->messages);
    pthread_mutex_unlock(&finisher->lock);
}

bool finisher_wait(struct finisher *finisher, int64_t deadline)
{
    struct timespec until = ns_timespec(deadline);
    pthread_mutex_lock(&finisher->lock);
    while (finisher->drafts.count > 0 &&
           pthread_cond_timedwait(&finisher->has_changed, &finisher->lock, &until) == 0)
        continue;
    bool is_done = finisher->drafts.count == 0;
    pthread_mutex_unlock(&finisher->lock);
    return is_done;
}

void finisher_hurry(struct finisher *finisher)
{
    finisher->is_hurried = true;
}

struct error *finisher_stop(struct finisher *finisher, char **path)
{
    pthread_mutex_lock(&finisher->lock);
    finisher->is_stopping = true;
    pthread_cond_broadcast(&finisher->has_changed);
    pthread_mutex_unlock(&finisher->lock);
    pthread_join(finisher->thread, NULL);
    struct error *failure = finisher->failure;
    *path = finisher->last_path;
    reel_free(&finisher->reel);
    vector_free(&finisher->drafts);
    VECTOR_EACH (message, &finisher->messages)
        free(*message);
    vector_free(&finisher->messages);
    free(finisher);
    return failure;
}
