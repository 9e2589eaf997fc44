#include "record/sink.h"

#include "base/clock.h"
#include "base/condition.h"
#include "store/writer.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    MOST_WAITING_BATCHES = 256,
    MOST_WEIGHT = 144 << 20,
    /* Lower, so that a timeline alone never holds up the samples. */
    MOST_TIMELINE_WEIGHT = 120 << 20,
    WEIGHT_WORTH_A_WAIT = 32 << 20,
};

typedef VECTOR(struct batch *) batch_list;

struct shared_namer {
    pthread_mutex_t lock;
    struct namer *namer;
    atomic_int references;
};

struct sink {
    const char *path;      /* of the file to make, if there is none yet */
    struct output **later; /* where that is put */
    struct output *output;
    struct shared_namer *namer;
    struct writer *writer;
    pthread_t writing_thread, naming_thread;

    pthread_mutex_t lock;
    pthread_cond_t has_batches, has_requests, made_progress;
    batch_list batches;
    size_t weight;  /* of those and of the one being written */
    int64_t end_ts; /* of the last batch of a commit */
    name_requests requests;
    bool has_new_batch, is_naming, is_closing;
    struct error *failure;
};

struct shared_namer *shared_namer_new(void)
{
    struct shared_namer *shared = NEW(struct shared_namer);
    *shared = (struct shared_namer){PTHREAD_MUTEX_INITIALIZER, namer_new(NULL), 1};
    return shared;
}

void shared_namer_drop(struct shared_namer *shared)
{
    if (!shared || --shared->references > 0)
        return;
    namer_free(shared->namer);
    free(shared);
}

size_t sink_weight(const struct batch *batch)
{
    enum { LABEL_TEXT = 16 };
    const struct timeline_rows *rows = &batch->timeline;
    return rows->spans.count * sizeof(struct span_row) +
           rows->readings.count * sizeof(struct reading_row) +
           rows->labels.count * (sizeof(struct label_row) + LABEL_TEXT);
}

static struct error *commit_all(struct sink *sink, const batch_list *batches, bool has_failed)
{
    struct error *error = NULL;
    VECTOR_EACH (batch, batches) {
        if (!has_failed && !error)
            error = writer_commit(sink->writer, *batch);
        size_t weight = sink_weight(*batch);
        batch_free(*batch);
        pthread_mutex_lock(&sink->lock);
        sink->weight -= weight;
        pthread_cond_broadcast(&sink->made_progress);
        pthread_mutex_unlock(&sink->lock);
    }
    if (sink->output)
        output_checkpoint(sink->output);
    return error;
}

static struct error *make_file(struct sink *sink)
{
    TRY(output_create(sink->path, sink->later));
    sink->output = *sink->later;
    return writer_open(output_database(sink->output), &sink->writer);
}

static void *write_batches(void *context)
{
    struct sink *sink = context;
    struct error *no_file = sink->output ? NULL : make_file(sink);
    pthread_mutex_lock(&sink->lock);
    sink->failure = no_file;
    while (sink->batches.count > 0 || !sink->is_closing) {
        if (sink->batches.count == 0) {
            pthread_cond_wait(&sink->has_batches, &sink->lock);
            continue;
        }
        AUTO_VECTOR batch_list taken = sink->batches;
        sink->batches = (batch_list){0};
        bool has_failed = sink->failure;
        pthread_cond_broadcast(&sink->made_progress);
        pthread_mutex_unlock(&sink->lock);
        struct error *error = commit_all(sink, &taken, has_failed);
        pthread_mutex_lock(&sink->lock);
        if (error)
            sink->failure = error;
    }
    pthread_mutex_unlock(&sink->lock);
    return NULL;
}

static void *name_frames(void *context)
{
    struct sink *sink = context;
    struct shared_namer *shared = sink->namer;
    pthread_mutex_lock(&sink->lock);
    while (!sink->is_closing) {
        if (!sink->has_new_batch) {
            pthread_cond_wait(&sink->has_requests, &sink->lock);
            continue;
        }
        name_requests taken = sink->requests;
        sink->requests = (name_requests){0};
        sink->has_new_batch = false;
        sink->is_naming = taken.count > 0;
        pthread_mutex_unlock(&sink->lock);
        struct batch *batch = taken.count > 0 ? NEW(struct batch) : NULL;
        pthread_mutex_lock(&shared->lock);
        namer_name(shared->namer, &taken, batch);
        name_requests_free(&taken);
        namer_let_go(shared->namer);
        pthread_mutex_unlock(&shared->lock);
        pthread_mutex_lock(&sink->lock);
        sink->is_naming = false;
        if (batch) {
            vector_push(&sink->batches, batch);
            pthread_cond_signal(&sink->has_batches);
        }
        pthread_cond_broadcast(&sink->made_progress);
    }
    pthread_mutex_unlock(&sink->lock);
    return NULL;
}

static void sink_free(struct sink *sink)
{
    VECTOR_EACH (batch, &sink->batches)
        batch_free(*batch);
    vector_free(&sink->batches);
    name_requests_free(&sink->requests);
    writer_free(sink->writer);
    shared_namer_drop(sink->namer);
    error_free(sink->failure);
    free(sink);
}

/* Returns whether names are still being looked up. */
static bool stop_writing(struct sink *sink)
{
    pthread_mutex_lock(&sink->lock);
    bool is_naming = sink->is_naming;
    sink->is_closing = true;
    pthread_cond_signal(&sink->has_batches);
    pthread_cond_signal(&sink->has_requests);
    pthread_mutex_unlock(&sink->lock);
    pthread_join(sink->writing_thread, NULL);
    return is_naming;
}

struct error *sink_open(struct output *output, struct sink **sink)
{
    struct shared_namer *namer = shared_namer_new();
    struct error *error = sink_open_in_series(NULL, &output, namer, sink);
    shared_namer_drop(namer);
    return error;
}

struct error *sink_open_in_series(const char *path, struct output **output,
                                  struct shared_namer *namer, struct sink **result)
{
    struct writer *writer = NULL;
    if (*output)
        TRY(writer_open(output_database(*output), &writer));
    struct sink *sink = NEW(struct sink);
    *sink = (struct sink){.path = path,
                          .later = *output ? NULL : output,
                          .output = *output,
                          .namer = namer,
                          .writer = writer,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .has_batches = PTHREAD_COND_INITIALIZER,
                          .has_requests = PTHREAD_COND_INITIALIZER};
    namer->references++;
    monotonic_condition_init(&sink->made_progress);

    int cause = pthread_create(&sink->writing_thread, NULL, write_batches, sink);
    if (cause == 0 && (cause = pthread_create(&sink->naming_thread, NULL, name_frames, sink)) != 0)
        stop_writing(sink);
    if (cause != 0) {
        sink_free(sink);
        return error_errno(cause, "cannot start a thread");
    }
    pthread_setname_np(sink->writing_thread, "tare-write");
    pthread_setname_np(sink->naming_thread, "tare-name");
    *result = sink;
    return NULL;
}

void sink_submit(struct sink *sink, struct batch *batch, name_requests requests)
{
    pthread_mutex_lock(&sink->lock);
    while (sink->batches.count >= MOST_WAITING_BATCHES || sink->weight >= MOST_WEIGHT)
        pthread_cond_wait(&sink->made_progress, &sink->lock);
    sink->weight += sink_weight(batch);
    sink->end_ts = batch->source->end_ts;
    vector_push(&sink->batches, batch);
    VECTOR_EACH (request, &requests)
        vector_push(&sink->requests, *request);
    pthread_cond_signal(&sink->has_batches);
    sink->has_new_batch = true;
    pthread_cond_signal(&sink->has_requests);
    pthread_mutex_unlock(&sink->lock);
    vector_free(&requests);
}

bool sink_has_room(struct sink *sink, bool waits)
{
    pthread_mutex_lock(&sink->lock);
    while (waits && sink->weight >= WEIGHT_WORTH_A_WAIT)
        pthread_cond_wait(&sink->made_progress, &sink->lock);
    bool has_room = sink->weight < MOST_TIMELINE_WEIGHT;
    pthread_mutex_unlock(&sink->lock);
    return has_room;
}

void sink_submit_early(struct sink *sink, struct catalog *catalog)
{
    sink_submit(sink, catalog_take_batch(catalog, sink->end_ts, false), (name_requests){0});
}

bool sink_has_failed(struct sink *sink)
{
    pthread_mutex_lock(&sink->lock);
    bool has_failed = sink->failure;
    pthread_mutex_unlock(&sink->lock);
    return has_failed;
}

bool sink_wait_for_names(struct sink *sink, int64_t deadline)
{
    struct timespec until = ns_timespec(deadline);
    pthread_mutex_lock(&sink->lock);
    bool is_done;
    while (!(is_done = !sink->is_naming && sink->requests.count == 0) &&
           pthread_cond_timedwait(&sink->made_progress, &sink->lock, &until) == 0)
        continue;
    pthread_mutex_unlock(&sink->lock);
    return is_done;
}

struct error *sink_close(struct sink *sink)
{
    bool is_naming = stop_writing(sink);
    struct error *failure = TAKE(sink->failure);
    if (is_naming) {
        writer_free(TAKE(sink->writer));
        pthread_detach(sink->naming_thread);
    } else {
        pthread_join(sink->naming_thread, NULL);
        sink_free(sink);
    }
    return failure;
}
