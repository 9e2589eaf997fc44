#include "probes/mpi/requests.h"

#include <pthread.h>
#include <stdlib.h>

enum { USUAL_REQUESTS = 32 };

struct request {
    struct entry by_handle;
    enum request_kind kind;
    bool is_active, is_cancelled;
    uint64_t order;
    pthread_t maker;
    struct part part;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct table requests, messages;
static struct entry *unused;
static _Atomic uint64_t added;

/* These four need the lock. The copy's part is none unless it is under way. It keeps its
 * communicator, for the caller to drop. */
static struct request copy_of(const struct request *request)
{
    struct request copy = request && request->is_active ? *request : (struct request){0};
    communicator_keep(copy.part.communicator);
    return copy;
}

static void discard(struct table *table, struct request *request)
{
    table_remove(table, &request->by_handle);
    communicator_drop(request->part.communicator);
    table_put_spare(&unused, &request->by_handle);
}

/* Another thread may get the handle as soon as the library is done with it, so only the requests up
 * to the `order`-th are looked at. */
static struct request *find(const struct table *table, mpi_word handle, uint64_t order)
{
    struct request *best = NULL;
    for (struct request *request = table_find(table, handle, NULL); request;
         request = table_find(table, handle, &request->by_handle)) {
        if (request->order <= order && (!best || request->order > best->order))
            best = request;
    }
    return best;
}

/* Libraries give one handle to all sends that are over at once. */
static struct part displace(struct table *table, mpi_word handle)
{
    struct request *old = table_find(table, handle, NULL);
    while (old && !pthread_equal(old->maker, pthread_self()))
        old = table_find(table, handle, &old->by_handle);
    struct part part = copy_of(old).part;
    if (old)
        discard(table, old);
    return part;
}

void request_add(mpi_word handle, enum request_kind kind, const struct part *part)
{
    struct table *table = kind == REQUEST_MESSAGE ? &messages : &requests;
    pthread_mutex_lock(&lock);
    struct part displaced = displace(table, handle);
    struct request *request = table_take_spare(&unused, sizeof *request);
    if (request) {
        *request = (struct request){.by_handle.key = handle,
                                    .kind = kind,
                                    .is_active = kind != REQUEST_PERSISTENT,
                                    .order = added + 1,
                                    .maker = pthread_self(),
                                    .part = *part};
        atomic_store_explicit(&added, request->order, memory_order_release);
        if (table_add(table, &request->by_handle))
            communicator_keep(part->communicator);
        else
            free(request);
    }
    pthread_mutex_unlock(&lock);
    part_end(&displaced, NULL);
    communicator_drop(displaced.communicator);
}

/* Gives what copy_of() does. A persistent one may stay. */
static struct request take(struct table *table, mpi_word handle, uint64_t order, bool may_stay)
{
    pthread_mutex_lock(&lock);
    struct request *request = find(table, handle, order);
    struct request taken = copy_of(request);
    if (request && may_stay && request->kind == REQUEST_PERSISTENT)
        request->is_active = request->is_cancelled = false;
    else if (request)
        discard(table, request);
    pthread_mutex_unlock(&lock);
    return taken;
}

struct part request_take_message(mpi_word handle)
{
    return take(&messages, handle, UINT64_MAX, false).part;
}

static int count_requests(const struct call *call)
{
    int count = PLACE(call, count) ? (int)ARGUMENT(call, count) : 1;
    return ARGUMENT(call, request) && count > 0 ? count : 0;
}

int trace_start(struct call *call)
{
    int result = call_run(call);
    pthread_mutex_lock(&lock);
    for (int i = 0; result == MPI_OK && i < count_requests(call); i++) {
        struct request *request =
            find(&requests, handle_at(ARGUMENT(call, request), (size_t)i), UINT64_MAX);
        if (request) {
            request->is_active = true;
            part_begin(&request->part, call);
        }
    }
    pthread_mutex_unlock(&lock);
    return result;
}

int trace_cancel(struct call *call)
{
    pthread_mutex_lock(&lock);
    struct request *request =
        count_requests(call) ? find(&requests, handle_at(ARGUMENT(call, request), 0), UINT64_MAX)
                             : NULL;
    if (request)
        request->is_cancelled = true;
    pthread_mutex_unlock(&lock);
    return call_run(call);
}

/* The message goes on unseen, so nothing waits for it. */
int trace_request_free(struct call *call)
{
    struct request freed = {0};
    if (count_requests(call))
        freed = take(&requests, handle_at(ARGUMENT(call, request), 0), UINT64_MAX, false);
    if (!freed.is_cancelled)
        part_end(&freed.part, NULL);
    communicator_drop(freed.part.communicator);
    return call_run(call);
}

/* What a wait overwrites or may ignore. */
struct waiting {
    int count;
    uint64_t order;
    mpi_word *handles;
    char *statuses;
    void *allocated;
    mpi_word usual_handles[USUAL_REQUESTS];
    _Alignas(mpi_word) char usual_statuses[USUAL_REQUESTS * MPI_LARGEST_STATUS];
};

static void waiting_free(struct waiting *waiting)
{
    free(waiting->allocated);
}

static void waiting_prepare(struct waiting *waiting, struct call *call)
{
    size_t count = (size_t)count_requests(call);
    waiting->order = added;
    waiting->handles = waiting->usual_handles;
    waiting->statuses = waiting->usual_statuses;
    waiting->allocated = NULL;
    waiting->count = 0;
    if (count > USUAL_REQUESTS) {
        waiting->handles = waiting->allocated =
            malloc(count * (sizeof(mpi_word) + MPI_LARGEST_STATUS));
        if (!waiting->handles)
            return;
        waiting->statuses = (char *)(waiting->handles + count);
    }
    waiting->count = (int)count;
    for (size_t i = 0; i < count; i++)
        waiting->handles[i] = handle_at(ARGUMENT(call, request), i);
    waiting->statuses = call_need_status(call, waiting->statuses);
}

static void complete(const struct waiting *waiting, const struct call *call, int index,
                     int status_index)
{
    if (index < 0 || index >= waiting->count)
        return;
    const char *status = waiting->statuses + (size_t)status_index * mpi_abi.status_size;
    struct request done = take(&requests, waiting->handles[index], waiting->order, true);
    struct part *part = &done.part;
    if (!done.is_cancelled || !library_was_cancelled(status)) {
        part_receive(part, status);
        part_end(part, call);
    } else if (part->sequence > 0) {
        communicator_count(part->communicator, part->peer, part->tag, part->kind == PART_RECEIVE,
                           -1);
    }
    communicator_drop(part->communicator);
}

static int wait_for_requests(struct call *call)
{
    part_announce(call, PART_COLLECTIVE, WIRE_NONE);
    return call_run(call);
}

/* Whether the call ended any request. */
static bool wait_or_test(struct waiting *waiting, struct call *call, int *result)
{
    waiting_prepare(waiting, call);
    if (!PLACE(call, flag))
        return (*result = wait_for_requests(call)) == MPI_OK;
    *result = call_try(call);
    bool is_done = *result == MPI_OK && *(const int *)ARGUMENT(call, flag);
    call_end_poll(call, is_done);
    return is_done;
}

int trace_wait_all(struct call *call)
{
    __attribute__((cleanup(waiting_free))) struct waiting waiting;
    int result;
    bool is_done = wait_or_test(&waiting, call, &result);
    for (int i = 0; is_done && i < waiting.count; i++)
        complete(&waiting, call, i, i);
    return result;
}

int trace_wait_any(struct call *call)
{
    __attribute__((cleanup(waiting_free))) struct waiting waiting;
    int result;
    if (wait_or_test(&waiting, call, &result))
        complete(&waiting, call, *(const int *)ARGUMENT(call, made), 0);
    return result;
}

static int trace_some(struct call *call, bool is_poll)
{
    enum { DONE_COUNT = 2, INDICES };
    __attribute__((cleanup(waiting_free))) struct waiting waiting;
    waiting_prepare(&waiting, call);
    int result = is_poll ? call_try(call) : wait_for_requests(call);
    int count = result == MPI_OK ? *(const int *)call->arguments[DONE_COUNT] : 0;
    if (is_poll)
        call_end_poll(call, count != 0);
    for (int i = 0; i < count; i++)
        complete(&waiting, call, ((const int *)call->arguments[INDICES])[i], i);
    return result;
}

int trace_wait_some(struct call *call)
{
    return trace_some(call, false);
}

int trace_test_some(struct call *call)
{
    return trace_some(call, true);
}
