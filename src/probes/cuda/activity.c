#include "probes/cuda/activity.h"

#include "probes/cuda/launches.h"
#include "probes/cuda/library.h"
#include "probes/cuda/records.h"
#include "probes/plugin.h"
#include "wire/kernel.h"

#include <errno.h>
#include <pthread.h>

/* About 1,200 kernels. A buffer is held back while any of its work runs, so this is what a crash
 * may lose of a busy device. */
enum { BUFFER_BYTES = 256 << 10 };

static const struct {
    CUpti_ActivityKind kind;
    uint32_t switches;
} kinds[] = {
    {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, WIRE_KERNELS | WIRE_COMMUNICATION},
    {CUPTI_ACTIVITY_KIND_MEMCPY, WIRE_COPIES},
    {CUPTI_ACTIVITY_KIND_MEMCPY2, WIRE_COPIES},
    {CUPTI_ACTIVITY_KIND_MEMSET, WIRE_COPIES},
};

struct spare_buffer {
    struct spare_buffer *next;
};

/* CUPTI's own thread hands over buffers too. */
static pthread_mutex_t reading_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t spares_lock = PTHREAD_MUTEX_INITIALIZER;
static struct spare_buffer *spares;

static atomic_int buffers_out;
static atomic_bool has_launched; /* since the last flush */
static atomic_size_t dropped;

static void give_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    int program_errno = errno;
    pthread_mutex_lock(&spares_lock);
    void *memory = spares;
    if (spares)
        spares = spares->next;
    pthread_mutex_unlock(&spares_lock);
    if (!memory)
        memory = kernel_pages(BUFFER_BYTES);
    bool is_there = memory != NULL;
    *buffer = memory;
    *size = is_there ? BUFFER_BYTES : 0;
    *most_records = 0;
    buffers_out += is_there;
    errno = program_errno;
}

static void take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                        size_t filled)
{
    (void)size;
    size_t count = 0;
    if (library.cuptiActivityGetNumDroppedRecords(context, stream, &count) == CUPTI_SUCCESS)
        dropped += count;
    if (!buffer)
        return;
    CUpti_Activity *record = NULL;
    pthread_mutex_lock(&reading_lock);
    while (filled && library.cuptiActivityGetNextRecord(buffer, filled, &record) == CUPTI_SUCCESS)
        records_tell(record);
    pthread_mutex_unlock(&reading_lock);

    struct spare_buffer *spare = (void *)buffer;
    pthread_mutex_lock(&spares_lock);
    spare->next = spares;
    spares = spare;
    pthread_mutex_unlock(&spares_lock);
    buffers_out--;
}

static void disable_all(void)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (plugin_subscribes(kinds[i].switches))
            library.cuptiActivityDisable(kinds[i].kind);
    }
}

CUptiResult activity_start(void)
{
    records_align_clock();
    CUptiResult result = library.cuptiActivityRegisterCallbacks(give_buffer, take_buffer);
    for (size_t i = 0; i < COUNT_OF(kinds) && result == CUPTI_SUCCESS; i++) {
        if (plugin_subscribes(kinds[i].switches))
            result = library.cuptiActivityEnable(kinds[i].kind);
    }
    if (result != CUPTI_SUCCESS)
        disable_all();
    return result;
}

void activity_stop(bool for_good)
{
    if (for_good)
        disable_all();
    library.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    size_t untimed = records_count_untimed();
    if (untimed)
        plugin_note("CUDA tasks that had not finished when tracing ended, or that CUPTI could not "
                    "time, are left out: %zu.",
                    untimed);
    launches_note_moves();
    if (dropped)
        plugin_note("CUPTI had no room for some tasks, which are left out: %zu.", (size_t)dropped);
}

void activity_expect(void)
{
    if (!atomic_load_explicit(&has_launched, memory_order_relaxed))
        has_launched = true;
}

bool activity_is_pending(void)
{
    return has_launched || buffers_out > 0;
}

void activity_flush(void)
{
    has_launched = false;
    records_align_clock();
    library.cuptiActivityFlushAll(0);
}
