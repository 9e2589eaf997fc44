#include "probes/opencl/commands.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#define TASK_KINDS (WIRE_KERNELS | WIRE_COPIES)

enum { KERNEL_NAME_BYTES = 1024, COMMANDS_PER_SLAB = 64 };

enum telling { UNTOLD, BEING_TOLD, TOLD };

struct command {
    struct wire_work work; /* until it is told, its times are those of the launch */
    struct wire_label sizes[2];
    size_t size_count;
    struct device *device;
    cl_event event;
    _Atomic enum telling telling;
    /* The callback, and threads that look at the event. The last of them releases it. */
    atomic_int users;
    struct command *later;
};

static pid_t first_process;

static bool read_time(cl_event event, cl_profiling_info which, int64_t *time)
{
    cl_ulong value = 0;
    bool is_known =
        next.clGetEventProfilingInfo(event, which, sizeof value, &value, NULL) == CL_SUCCESS;
    *time = (int64_t)value;
    return is_known;
}

static void tell(struct command *command)
{
    static atomic_bool has_noted;
    struct wire_work *work = &command->work;
    int64_t queued, began, ended;
    if (!read_time(command->event, CL_PROFILING_COMMAND_QUEUED, &queued) ||
        !read_time(command->event, CL_PROFILING_COMMAND_START, &began) ||
        !read_time(command->event, CL_PROFILING_COMMAND_END, &ended)) {
        if (!atomic_exchange(&has_noted, true))
            plugin_note(
                "Some OpenCL tasks are missing: they failed, or their queue has no profiling.");
        return;
    }
    /* It was queued during its launch. */
    int64_t offset = plugin_align(&command->device->clock, queued < began ? queued : began,
                                  work->began, work->ended);
    work->began = began + offset;
    work->ended = ended + offset;
    plugin_work(work, &(struct plugin_details){.labels = command->sizes,
                                               .label_count = command->size_count});
}

static void tell_once(struct command *command)
{
    enum telling untold = UNTOLD;
    if (atomic_compare_exchange_strong(&command->telling, &untold, BEING_TOLD)) {
        tell(command);
        atomic_store_explicit(&command->telling, TOLD, memory_order_release);
    }
}

static void let_go(struct command *command)
{
    cl_event event = command->event;
    if (--command->users == 0)
        next.clReleaseEvent(event);
}

static void CL_CALLBACK on_end(cl_event event, cl_int status, void *command)
{
    (void)event;
    (void)status;
    tell_once(command);
    let_go(command);
}

/* False if the task has not ended. Otherwise the recorder has it when this returns. */
static bool settle(struct command *command)
{
    int users = command->users;
    while (command->telling == UNTOLD && users > 0) {
        if (!atomic_compare_exchange_weak(&command->users, &users, users + 1))
            continue;
        cl_int status = CL_QUEUED;
        next.clGetEventInfo(command->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status,
                            &status, NULL);
        if (status <= CL_COMPLETE)
            tell_once(command);
        let_go(command);
        break;
    }
    while (command->telling == BEING_TOLD)
        sched_yield();
    return command->telling == TOLD;
}

/* With the queue's lock. */
static void recycle(struct queue *queue)
{
    while (queue->oldest && queue->oldest->users == 0) {
        struct command *command = queue->oldest;
        queue->oldest = command->later;
        command->later = queue->spare;
        queue->spare = command;
    }
}

/* A runtime may hold a lock of its own around a callback of the program's, which may enqueue. So no
 * thread that is in the runtime may hold the queue's lock: `settlers` keeps the list whole. */
static void settle_queue(struct queue *queue, bool is_thorough)
{
    if (!queue)
        return;
    pthread_mutex_lock(&queue->lock);
    if (queue->settlers++ == 0)
        recycle(queue);
    struct command *command = queue->oldest, *last = queue->newest;
    pthread_mutex_unlock(&queue->lock);
    while (command && (settle(command) || is_thorough) && command != last)
        command = command->later;
    queue->settlers--;
}

/* Side by side they are quick to walk, and do not splinter the heap that the runtime uses. */
static void add_spares(struct queue *queue)
{
    int saved_errno = errno;
    struct command *slab = malloc(COMMANDS_PER_SLAB * sizeof *slab);
    errno = saved_errno;
    for (size_t i = 0; slab && i < COMMANDS_PER_SLAB; i++) {
        slab[i].later = queue->spare;
        queue->spare = &slab[i];
    }
}

static struct command *new_command(struct queue *queue, const struct command *model)
{
    pthread_mutex_lock(&queue->lock);
    if (queue->settlers == 0)
        recycle(queue);
    if (!queue->spare)
        add_spares(queue);
    struct command *command = queue->spare;
    if (command) {
        queue->spare = command->later;
        *command = *model;
        *(queue->oldest ? &queue->newest->later : &queue->oldest) = command;
        queue->newest = command;
    }
    pthread_mutex_unlock(&queue->lock);
    return command;
}

static uint64_t product(const size_t *sizes, size_t count)
{
    uint64_t all = 1;
    for (size_t i = 0; i < count; i++)
        all *= sizes[i];
    return all;
}

static uint64_t bytes_of(const struct function *function, const word *arguments)
{
    word amount = arguments[function->amount_at];
    size_t pixel_bytes = 1;
    if (function->amount == AMOUNT_NONE || function->amount == AMOUNT_SIZE)
        return function->amount == AMOUNT_SIZE ? amount : 0;
    if (function->amount == AMOUNT_PIXELS)
        next.clGetImageInfo((cl_mem)arguments[function->image_at], CL_IMAGE_ELEMENT_SIZE,
                            sizeof pixel_bytes, &pixel_bytes, NULL);
    return product((const size_t *)amount, 3) * pixel_bytes;
}

static wire_text_id name_of_kernel(cl_kernel kernel)
{
    char name[KERNEL_NAME_BYTES];
    bool is_known = next.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name,
                                         NULL) == CL_SUCCESS;
    return is_known ? plugin_text(name) : PLUGIN_TEXT("[a kernel with a long name]");
}

static void add_sizes(struct command *command, const word *arguments)
{
    enum { DIMENSIONS = 2, GLOBAL_SIZES = 4, LOCAL_SIZES };
    const wire_text_id keys[] = {PLUGIN_TEXT("global size"), PLUGIN_TEXT("local size")};
    for (size_t at = GLOBAL_SIZES; at <= LOCAL_SIZES && arguments[at]; at++) {
        uint64_t items = product((const size_t *)arguments[at], (cl_uint)arguments[DIMENSIONS]);
        command->sizes[command->size_count++] =
            (struct wire_label){keys[at - GLOBAL_SIZES], .number = (int64_t)items};
    }
}

/* It takes over a reference to the event. */
static void follow(const struct call *call, struct queue *queue, cl_event event)
{
    struct function *function = call->function;
    struct command model = {
        .work = {.began = call->span.began,
                 .ended = call->span.ended,
                 .correlation = call->span.correlation,
                 .bytes = bytes_of(function, call->arguments),
                 .stream = queue->stream,
                 .device = queue->device->number,
                 .name = function->task ? plugin_kept_text(&function->task_id, function->task)
                                        : name_of_kernel((cl_kernel)call->arguments[1]),
                 .form = function->form},
        .device = queue->device,
        .event = event,
        .users = 1};
    if (function->offset == offsetof(cl_icd_dispatch, clEnqueueNDRangeKernel))
        add_sizes(&model, call->arguments);
    struct command *command = new_command(queue, &model);
    if (!command)
        next.clReleaseEvent(event);
    else if (next.clSetEventCallback(event, CL_COMPLETE, on_end, command) != CL_SUCCESS)
        on_end(event, CL_COMPLETE, command);
}

word commands_enqueue(struct call *call)
{
    const struct function *function = call->function;
    word *arguments = call->arguments;
    bool is_wanted = plugin_wants(function->form == WIRE_KERNEL ? WIRE_KERNELS : WIRE_COPIES);
    cl_event own_event = NULL, *event = (cl_event *)arguments[function->event_at];
    if (is_wanted && !event)
        arguments[function->event_at] = (word)(event = &own_event);
    word result = call_pass_on(call);
    bool has_worked = function->returns_pointer ? result != 0 : (cl_int)result == CL_SUCCESS;
    struct queue *queue = has_worked ? queue_of((cl_command_queue)arguments[0]) : NULL;
    if (queue && is_wanted && *event) {
        call->span.correlation = plugin_correlation();
        if (!own_event)
            next.clRetainEvent(*event);
        follow(call, queue, *event);
    }
    if (function->blocking_at && (cl_bool)arguments[function->blocking_at])
        settle_queue(queue, false);
    return result;
}

word commands_finish(struct call *call)
{
    word result = call_pass_on(call);
    if ((cl_int)result != CL_SUCCESS || !plugin_wants(TASK_KINDS))
        return result;
    struct queue *queue = queue_of((cl_command_queue)call->arguments[0]);
    settle_queue(queue, false);
    if (!queue || !plugin_wants(WIRE_RUNTIME_CALLS))
        return result;
    call->span.correlation = plugin_correlation();
    struct wire_wait wait = {.awaited_stream = queue->stream, .kind = WIRE_HOST_FOR_STREAM};
    plugin_work(&(struct wire_work){.began = call->span.began,
                                    .ended = call->span.ended,
                                    .correlation = call->span.correlation,
                                    .stream = queue->stream,
                                    .device = queue->device->number,
                                    .name = PLUGIN_TEXT("finish"),
                                    .form = WIRE_WAIT},
                &(struct plugin_details){.wait = &wait});
    return result;
}

word commands_wait(struct call *call)
{
    word result = call_pass_on(call);
    const cl_event *events = (const cl_event *)call->arguments[1];
    const struct queue *last = NULL;
    for (cl_uint i = 0; (cl_int)result == CL_SUCCESS && i < (cl_uint)call->arguments[0]; i++) {
        struct queue *queue = queue_of_event(events[i]);
        if (queue != last)
            settle_queue(queue, false);
        last = queue;
    }
    return result;
}

/* In the child of a fork, the runtime's threads are gone and its locks may be held. */
static void settle_all(void)
{
    for (struct queue *queue = queues_latest(); queue && getpid() == first_process;
         queue = queue->earlier)
        settle_queue(queue, true);
}

void commands_start(void)
{
    first_process = getpid();
    atexit(settle_all);
}
