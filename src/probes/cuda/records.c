/* Each release of CUPTI may add a version of a record, which grows at the end. The members that are
 * read here have the same places in all releases that library.c accepts. */
#include "probes/cuda/records.h"

#include "probes/cuda/devices.h"
#include "probes/cuda/launches.h"
#include "probes/cuda/library.h"
#include "wire/collective_names.h"

#include <stdio.h>
#include <string.h>

#define WORD_FOR(words, number) ((number) < COUNT_OF(words) ? (words)[number] : NULL)

/* The members that all kinds of record have, each in a place of its own. */
#define TASK_OF(record)                                                                            \
    ((struct task){.start = (record)->start,                                                       \
                   .end = (record)->end,                                                           \
                   .device = (record)->deviceId,                                                   \
                   .stream = (record)->streamId,                                                   \
                   .correlation = (record)->correlationId,                                         \
                   .graph = (record)->graphId})

enum { CLOCK_READINGS = 3, RECENT_SIZES = 509 };

struct task {
    uint64_t start, end;
    uint32_t device, stream, correlation, graph;
};

static struct plugin_clock cupti_clock;
static atomic_size_t untimed;

/* CUPTI keeps its own clock, the real time. Giving it tare's would last beyond a handover. */
void records_align_clock(void)
{
    int64_t before = 0, after = INT64_MAX;
    uint64_t shown = 0;
    for (int i = 0; i < CLOCK_READINGS; i++) {
        uint64_t reading = 0;
        int64_t began = plugin_now();
        CUptiResult result = library.cuptiGetTimestamp(&reading);
        int64_t ended = plugin_now();
        if (result == CUPTI_SUCCESS && ended - began < after - before) {
            before = began;
            after = ended;
            shown = reading;
        }
    }
    if (shown)
        plugin_align(&cupti_clock, (int64_t)shown, before, after);
}

size_t records_count_untimed(void)
{
    return untimed;
}

static bool start_work(struct wire_work *work, struct task task, enum wire_form form)
{
    if (!launches_want(task.correlation))
        return false;
    if (task.start == 0 || task.end < task.start) {
        untimed++;
        return false;
    }
    devices_use(task.device);
    int64_t offset = cupti_clock.offset;
    *work = (struct wire_work){.began = (int64_t)task.start + offset,
                               .ended = (int64_t)task.end + offset,
                               .correlation = task.correlation,
                               .graph = task.graph,
                               .stream = task.stream,
                               .device = (int32_t)task.device,
                               .form = form};
    launches_put_in_order(work);
    return true;
}

static wire_text_id size_text(int32_t x, int32_t y, int32_t z)
{
    static struct known_size {
        int32_t x, y, z;
        wire_text_id text;
    } recent[RECENT_SIZES];
    struct known_size *size =
        &recent[((uint32_t)x + 31U * (uint32_t)y + 961U * (uint32_t)z) % RECENT_SIZES];
    if (!size->text || size->x != x || size->y != y || size->z != z) {
        char text[48];
        snprintf(text, sizeof text, "[%d, %d, %d]", x, y, z);
        *size = (struct known_size){x, y, z, plugin_text(text)};
    }
    return size->text;
}

static void tell_kernel(const CUpti_ActivityKernel9 *kernel)
{
    const char *name = kernel->name ? kernel->name : "[unknown kernel]";
    bool communicates = wire_is_collective_kernel(name);
    struct wire_work work;
    if (!plugin_subscribes(communicates ? WIRE_COMMUNICATION : WIRE_KERNELS) ||
        !start_work(&work, TASK_OF(kernel), WIRE_KERNEL))
        return;
    work.name = plugin_text(name);
    const struct wire_label labels[] = {
        {PLUGIN_TEXT("grid"), size_text(kernel->gridX, kernel->gridY, kernel->gridZ), 0},
        {PLUGIN_TEXT("block"), size_text(kernel->blockX, kernel->blockY, kernel->blockZ), 0},
        {PLUGIN_TEXT("registers per thread"), 0, kernel->registersPerThread},
        {PLUGIN_TEXT("shared memory"), 0,
         (int64_t)kernel->staticSharedMemory + kernel->dynamicSharedMemory},
    };
    wire_text_id operation = communicates ? plugin_text(wire_collective_operation(name)) : 0;
    struct wire_collective collective = {.input_count = WIRE_NONE,
                                         .output_count = WIRE_NONE,
                                         .operation = operation,
                                         .peer = WIRE_NONE};
    plugin_work(&work, &(struct plugin_details){.collective = communicates ? &collective : NULL,
                                                .labels = labels,
                                                .label_count = COUNT_OF(labels)});
}

static const char *memory_name(unsigned kind)
{
    static const char *const names[] = {
        [CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE] = "Pageable",
        [CUPTI_ACTIVITY_MEMORY_KIND_PINNED] = "Pinned",
        [CUPTI_ACTIVITY_MEMORY_KIND_DEVICE] = "Device",
        [CUPTI_ACTIVITY_MEMORY_KIND_ARRAY] = "Array",
        [CUPTI_ACTIVITY_MEMORY_KIND_MANAGED] = "Managed",
        [CUPTI_ACTIVITY_MEMORY_KIND_DEVICE_STATIC] = "Device Static",
        [CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC] = "Managed Static",
    };
    const char *name = WORD_FOR(names, kind);
    return name ? name : "Unknown";
}

static wire_text_id copy_name(unsigned kind, unsigned from, unsigned to)
{
    static const char *const directions[] = {
        [CUPTI_ACTIVITY_MEMCPY_KIND_HTOD] = "HtoD", [CUPTI_ACTIVITY_MEMCPY_KIND_DTOH] = "DtoH",
        [CUPTI_ACTIVITY_MEMCPY_KIND_HTOA] = "HtoA", [CUPTI_ACTIVITY_MEMCPY_KIND_ATOH] = "AtoH",
        [CUPTI_ACTIVITY_MEMCPY_KIND_ATOA] = "AtoA", [CUPTI_ACTIVITY_MEMCPY_KIND_ATOD] = "AtoD",
        [CUPTI_ACTIVITY_MEMCPY_KIND_DTOA] = "DtoA", [CUPTI_ACTIVITY_MEMCPY_KIND_DTOD] = "DtoD",
        [CUPTI_ACTIVITY_MEMCPY_KIND_HTOH] = "HtoH", [CUPTI_ACTIVITY_MEMCPY_KIND_PTOP] = "PtoP",
    };
    const char *direction = WORD_FOR(directions, kind);
    char name[80] = "Memcpy";
    if (direction)
        snprintf(name, sizeof name, "Memcpy %s (%s -> %s)", direction, memory_name(from),
                 memory_name(to));
    return plugin_text(name);
}

static void tell_copy(const CUpti_ActivityMemcpy5 *copy)
{
    struct wire_work work;
    if (!start_work(&work, TASK_OF(copy), WIRE_COPY))
        return;
    work.name = copy_name(copy->copyKind, copy->srcKind, copy->dstKind);
    work.bytes = copy->bytes;
    plugin_work(&work, NULL);
}

static void tell_peer_copy(const CUpti_ActivityMemcpyPtoP4 *copy)
{
    struct wire_work work;
    if (!start_work(&work, TASK_OF(copy), WIRE_COPY))
        return;
    work.name = copy_name(CUPTI_ACTIVITY_MEMCPY_KIND_PTOP, copy->srcKind, copy->dstKind);
    work.bytes = copy->bytes;
    const struct wire_label labels[] = {{PLUGIN_TEXT("from device"), 0, copy->srcDeviceId},
                                        {PLUGIN_TEXT("to device"), 0, copy->dstDeviceId}};
    plugin_work(&work, &(struct plugin_details){.labels = labels, .label_count = 2});
}

static void tell_fill(const CUpti_ActivityMemset4 *fill)
{
    struct wire_work work;
    if (!start_work(&work, TASK_OF(fill), WIRE_FILL))
        return;
    char name[40];
    snprintf(name, sizeof name, "Memset (%s)", memory_name(fill->memoryKind));
    work.name = plugin_text(name);
    work.bytes = fill->bytes;
    plugin_work(&work, NULL);
}

void records_tell(const CUpti_Activity *record)
{
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
        tell_kernel((const void *)record);
    else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY)
        tell_copy((const void *)record);
    else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY2)
        tell_peer_copy((const void *)record);
    else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET)
        tell_fill((const void *)record);
}
