#include "probes/mpi/messages.h"

#include "probes/mpi/requests.h"

/* What the thread's last probe found, for the receive that takes it. Its name is that of its
 * communicator, which may be gone by then. */
static _Thread_local struct part probed __attribute__((tls_model("initial-exec")));

/* The call must have succeeded, so that its handles are valid. */
static struct part describe(const struct call *call, enum part_kind kind, int peer, int tag)
{
    struct part part = {.peer = peer, .tag = tag};
    if (peer < 0 && (kind == PART_SEND || peer != mpi_abi.any_source))
        return part;
    part.communicator = communicator_of(handle_of(ARGUMENT(call, communicator)));
    part.kind = part.communicator ? kind : PART_NONE;
    int count = PLACE(call, count) ? (int)ARGUMENT(call, count) : 0;
    if (kind == PART_SEND && count > 0)
        part.bytes = count * library_type_size(handle_of(ARGUMENT(call, type)));
    return part;
}

static struct part part_of(const struct call *call, enum part_kind kind)
{
    return describe(call, kind, (int)ARGUMENT(call, peer), (int)ARGUMENT(call, tag));
}

static void end_or_await(struct part *part, const struct call *call, const void *status)
{
    if (!PLACE(call, request)) {
        part_receive(part, status);
        part_end(part, call);
    } else if (part->kind != PART_NONE) {
        request_add(handle_at(ARGUMENT(call, request), 0), REQUEST_ONCE, part);
    }
}

static void announce_if_blocking(struct call *call, enum part_kind kind)
{
    if (!PLACE(call, request) && !PLACE(call, flag))
        part_announce(call, kind, (int)ARGUMENT(call, peer));
}

int trace_send(struct call *call)
{
    announce_if_blocking(call, PART_SEND);
    int result = call_run(call);
    if (result == MPI_OK) {
        struct part part = part_of(call, PART_SEND);
        part_begin(&part, call);
        end_or_await(&part, call, NULL);
    }
    return result;
}

/* The rank was waiting for the message from when it began to probe. */
static void adopt_probe(struct part *part)
{
    if (probed.kind == PART_NONE || part->kind == PART_NONE ||
        probed.name != part->communicator->name || (part->peer >= 0 && part->peer != probed.peer) ||
        (part->tag >= 0 && part->tag != probed.tag))
        return;
    if (probed.correlation && part->correlation) {
        part->began = part->probed = probed.began;
        part->correlation = probed.correlation;
    }
    probed.kind = PART_NONE;
}

int trace_receive(struct call *call)
{
    announce_if_blocking(call, PART_RECEIVE);
    _Alignas(mpi_word) char spare[MPI_LARGEST_STATUS];
    const void *status = PLACE(call, status) ? call_need_status(call, spare) : NULL;
    int result = call_run(call);
    if (result == MPI_OK) {
        struct part part = part_of(call, PART_RECEIVE);
        part_begin(&part, call);
        adopt_probe(&part);
        end_or_await(&part, call, status);
    }
    return result;
}

static int trace_persistent(struct call *call, enum part_kind kind)
{
    int result = call_run(call);
    if (result == MPI_OK) {
        struct part part = part_of(call, kind);
        request_add(handle_at(ARGUMENT(call, request), 0), REQUEST_PERSISTENT, &part);
    }
    return result;
}

int trace_send_init(struct call *call)
{
    return trace_persistent(call, PART_SEND);
}

int trace_receive_init(struct call *call)
{
    return trace_persistent(call, PART_RECEIVE);
}

int trace_send_receive(struct call *call)
{
    /* The source and its tag come just before the communicator. */
    const mpi_word *communicator = &ARGUMENT(call, communicator);
    part_announce(call, PART_RECEIVE, (int)communicator[-2]);
    _Alignas(mpi_word) char spare[MPI_LARGEST_STATUS];
    const void *status = call_need_status(call, spare);
    int result = call_run(call);
    if (result != MPI_OK)
        return result;
    struct part parts[] = {
        part_of(call, PART_SEND),
        describe(call, PART_RECEIVE, (int)communicator[-2], (int)communicator[-1]),
    };
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        part_begin(&parts[i], call);
        end_or_await(&parts[i], call, status);
    }
    return result;
}

int trace_probe(struct call *call)
{
    announce_if_blocking(call, PART_RECEIVE);
    _Alignas(mpi_word) char spare[MPI_LARGEST_STATUS];
    const void *status = call_need_status(call, spare);
    int result = PLACE(call, flag) ? call_try(call) : call_run(call);
    bool has_found = result == MPI_OK && (!PLACE(call, flag) || *(const int *)ARGUMENT(call, flag));
    if (PLACE(call, flag))
        call_end_poll(call, has_found);
    if (!has_found)
        return result;
    struct part part = part_of(call, PART_RECEIVE);
    part_read_status(&part, status);
    if (!PLACE(call, message)) {
        part.name = part.communicator ? part.communicator->name : 0;
        part.began = call->began;
        part.correlation = call->correlation;
        probed = part;
    } else if (part.kind != PART_NONE) {
        part_begin(&part, call);
        part.probed = part.began;
        request_add(handle_at(ARGUMENT(call, message), 0), REQUEST_MESSAGE, &part);
    }
    return result;
}

int trace_matched_receive(struct call *call)
{
    struct part part = {0};
    if (ARGUMENT(call, message))
        part = request_take_message(handle_at(ARGUMENT(call, message), 0));
    _Alignas(mpi_word) char spare[MPI_LARGEST_STATUS];
    const void *status = PLACE(call, status) ? call_need_status(call, spare) : NULL;
    int result = call_run(call);
    part.name = function_text(call->function);
    if (result == MPI_OK)
        end_or_await(&part, call, status);
    communicator_drop(part.communicator);
    return result;
}
