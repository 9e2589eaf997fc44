/* The OMPT tool, which the runtime loads from OMP_TOOL_LIBRARIES as it starts. */
#include "probes/openmp/threads.h"

#include <errno.h>
#include <omp-tools.h>

static void on_parallel_begin(ompt_data_t *task, const ompt_frame_t *frame, ompt_data_t *parallel,
                              unsigned threads, int flags, const void *code)
{
    (void)task, (void)frame, (void)threads, (void)flags, (void)code;
    int saved_errno = errno;
    parallel->ptr = region_begin();
    errno = saved_errno;
}

static void on_parallel_end(ompt_data_t *parallel, ompt_data_t *task, int flags, const void *code)
{
    (void)task, (void)flags, (void)code;
    region_end(parallel->ptr);
    parallel->ptr = NULL;
}

static void on_implicit_task(ompt_scope_endpoint_t end, ompt_data_t *parallel, ompt_data_t *task,
                             unsigned threads, unsigned index, int flags)
{
    (void)task, (void)threads, (void)index;
    if (flags & ompt_task_initial)
        return;
    int saved_errno = errno;
    if (end == ompt_scope_begin)
        thread_begin_part(parallel ? parallel->ptr : NULL);
    else
        thread_end_part();
    errno = saved_errno;
}

static void on_task_schedule(ompt_data_t *from, ompt_task_status_t status, ompt_data_t *to)
{
    /* An event that is fulfilled switches no task. */
    if (!to || status == ompt_task_early_fulfill || status == ompt_task_late_fulfill)
        return;
    int saved_errno = errno;
    thread_switch_task(from, to, status != ompt_task_switch && status != ompt_task_yield);
    errno = saved_errno;
}

static void on_wait(ompt_sync_region_t kind, ompt_scope_endpoint_t end, ompt_data_t *parallel,
                    ompt_data_t *task, const void *code)
{
    (void)parallel, (void)task, (void)code;
    bool is_for_tasks = kind == ompt_sync_region_taskwait || kind == ompt_sync_region_taskgroup;
    if (end == ompt_scope_begin)
        thread_begin_wait(is_for_tasks ? PLUGIN_TEXT("omp taskwait") : PLUGIN_TEXT("omp barrier"));
    else
        thread_end_wait();
}

static void on_mutex_acquire(ompt_mutex_t kind, unsigned hint, unsigned way, ompt_wait_id_t id,
                             const void *code)
{
    (void)kind, (void)hint, (void)way, (void)id, (void)code;
    thread_ask_for_lock();
}

static void on_mutex_acquired(ompt_mutex_t kind, ompt_wait_id_t id, const void *code)
{
    (void)kind, (void)id, (void)code;
    thread_get_lock();
}

static void on_thread_end(ompt_data_t *data)
{
    (void)data;
    thread_forget();
}

static int initialize(ompt_function_lookup_t look_up, int device, ompt_data_t *data)
{
    (void)device, (void)data;
    static const struct {
        ompt_callbacks_t event;
        ompt_callback_t callback;
    } callbacks[] = {
        {ompt_callback_parallel_begin, (ompt_callback_t)on_parallel_begin},
        {ompt_callback_parallel_end, (ompt_callback_t)on_parallel_end},
        {ompt_callback_implicit_task, (ompt_callback_t)on_implicit_task},
        {ompt_callback_task_schedule, (ompt_callback_t)on_task_schedule},
        {ompt_callback_sync_region_wait, (ompt_callback_t)on_wait},
        {ompt_callback_mutex_acquire, (ompt_callback_t)on_mutex_acquire},
        {ompt_callback_mutex_acquired, (ompt_callback_t)on_mutex_acquired},
        {ompt_callback_thread_end, (ompt_callback_t)on_thread_end},
    };
    ompt_set_callback_t set = (ompt_set_callback_t)look_up("ompt_set_callback");
    bool has_all = set != NULL;
    for (size_t i = 0; set && i < COUNT_OF(callbacks); i++)
        has_all &= set(callbacks[i].event, callbacks[i].callback) >= ompt_set_sometimes;
    if (!has_all)
        plugin_note("The OpenMP runtime does not tell of all regions, tasks and waits, so some are "
                    "missing.");
    return 1;
}

static void finalize(ompt_data_t *data)
{
    (void)data;
}

PLUGIN_EXPORT ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime);
ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime)
{
    (void)version, (void)runtime;
    static ompt_start_tool_result_t tool = {initialize, finalize, {0}};
    return plugin_open("openmp") && plugin_subscribes(WIRE_REGIONS) ? &tool : NULL;
}
