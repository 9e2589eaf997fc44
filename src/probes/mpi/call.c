#include "probes/mpi/call.h"

#include "probes/mpi/communicators.h"

#include <errno.h>

enum { LONGEST_GAP_IN_POLLING_NS = 5000, MPI_NO_FUNCTION = 16 };

struct polling {
    struct function *function; /* NULL if the last call was no poll in vain */
    int64_t began, ended;
};

static atomic_bool is_tracing;
static _Thread_local struct {
    bool is_inside;
    int errno_of_library;
    struct polling polling;
} thread __attribute__((tls_model("initial-exec")));

/* A function ignores the arguments past its own, on every ABI that tare runs on. */
static int pass_on(const struct call *call)
{
    typedef int any_function(mpi_word, mpi_word, mpi_word, mpi_word, mpi_word, mpi_word, mpi_word,
                             mpi_word, mpi_word, mpi_word, mpi_word, mpi_word);
    const mpi_word *a = call->arguments;
    return ((any_function *)call->next)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9],
                                        a[10], a[11]);
}

int call_enter(struct call *call)
{
    if (!call->next)
        return MPI_NO_FUNCTION;
    /* The library calls its own functions, and another tool calls PMPI. */
    if (thread.is_inside || (!is_tracing && call->function->trace != trace_init))
        return pass_on(call);
    thread.is_inside = true;
    call->is_wanted = plugin_wants(WIRE_COMMUNICATION);
    int result = call->function->trace(call);
    thread.is_inside = false;
    errno = thread.errno_of_library;
    return result;
}

wire_text_id function_text(struct function *function)
{
    return plugin_kept_text(&function->text, function->name);
}

int call_try(struct call *call)
{
    if (call->is_wanted && !call->began)
        call->began = plugin_now();
    int result = pass_on(call);
    thread.errno_of_library = errno;
    call->ended = call->is_wanted ? plugin_now() : 0;
    return result;
}

static void tell(struct function *function, struct wire_host_call told)
{
    told.name = function_text(function);
    told.category = PLUGIN_TEXT("mpi");
    told.role = WIRE_RUNTIME;
    plugin_call(&told, NULL);
}

static void end_polling(void)
{
    struct polling *polling = &thread.polling;
    if (polling->function)
        tell(polling->function,
             (struct wire_host_call){.began = polling->began, .ended = polling->ended});
    polling->function = NULL;
}

void call_begin_waiting(struct call *call)
{
    end_polling();
    call->began = plugin_now();
}

static void tell_call(struct call *call)
{
    if (!call->is_wanted)
        return;
    end_polling();
    call->correlation = plugin_correlation();
    tell(call->function, (struct wire_host_call){.began = call->began,
                                                 .ended = call->ended,
                                                 .correlation = call->correlation,
                                                 .has_stack = 1});
}

int call_run(struct call *call)
{
    int result = call_try(call);
    tell_call(call);
    return result;
}

void call_end_poll(struct call *call, bool has_succeeded)
{
    struct polling *polling = &thread.polling;
    if (!call->is_wanted)
        return;
    if (polling->function && call->began - polling->ended <= LONGEST_GAP_IN_POLLING_NS) {
        call->began = polling->began;
        polling->function = NULL;
    }
    if (has_succeeded) {
        tell_call(call);
        return;
    }
    end_polling();
    *polling = (struct polling){call->function, call->began, call->ended};
}

void *call_need_status(struct call *call, void *spare)
{
    if (ARGUMENT(call, status) == mpi_abi.status_ignore)
        ARGUMENT(call, status) = (mpi_word)spare;
    return (void *)ARGUMENT(call, status);
}

int trace_init(struct call *call)
{
    int saved_errno = errno;
    bool is_open = plugin_open("mpi");
    call->is_wanted = plugin_wants(WIRE_COMMUNICATION);
    errno = saved_errno;
    int result = call_try(call);
    if (result != MPI_OK || !is_open || !plugin_may_want(WIRE_COMMUNICATION) ||
        !library_recognize())
        return result;
    const struct communicator *world = communicator_of(mpi_abi.world);
    if (world) {
        plugin_rank((uint32_t)world->own_rank);
        is_tracing = true;
        tell_call(call);
    }
    return result;
}

/* Callbacks of attributes may still communicate, but they are inside this call. */
int trace_finalize(struct call *call)
{
    int result = call_run(call);
    is_tracing = false;
    return result;
}
