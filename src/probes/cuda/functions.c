#include "probes/cuda/functions.h"

#include "probes/cuda/library.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

enum { MOST_IDS = 2048, LONGEST_NAME = 96, LEAST_RELEASE_DIGITS = 4 };

static struct function runtime_functions[MOST_IDS], driver_functions[MOST_IDS];

/* The first match counts. The driver's allocators without "_v2" take 32-bit sizes, and no program
 * has called them since 2010. */
static const struct {
    const char *pattern;
    enum effect effect;
} effects[] = {
    {"*Graph*Node*", EFFECT_NONE},
    {"*Launch*", EFFECT_LAUNCH},
    {"*Memcpy*Async*", EFFECT_LAUNCH},
    {"*Memcpy*", EFFECT_BLOCKING_COPY},
    {"*Memset*", EFFECT_LAUNCH},
    {"cu*EventQuery", EFFECT_QUERY},
    {"cu*StreamQuery", EFFECT_QUERY},
    {"cu*EventRecord", EFFECT_RECORD_EVENT},
    {"cu*EventRecordWithFlags", EFFECT_RECORD_EVENT},
    {"cu*StreamWaitEvent", EFFECT_STREAM_WAITS},
    {"cu*EventSynchronize", EFFECT_WAIT_FOR_EVENT},
    {"cu*StreamSynchronize", EFFECT_WAIT_FOR_STREAM},
    {"cu*Synchronize*", EFFECT_WAIT_FOR_DEVICE},
    {"cudaMalloc", EFFECT_ALLOCATE},
    {"cudaMalloc*Async", EFFECT_ALLOCATE},
    {"cudaMallocManaged", EFFECT_ALLOCATE},
    {"cuMemAlloc_v2", EFFECT_ALLOCATE},
    {"cuMemAlloc*Async", EFFECT_ALLOCATE},
    {"cuMemAllocManaged", EFFECT_ALLOCATE},
    {"cudaMallocHost", EFFECT_ALLOCATE_ON_HOST},
    {"cu*HostAlloc", EFFECT_ALLOCATE_ON_HOST},
    {"cuMemAllocHost_v2", EFFECT_ALLOCATE_ON_HOST},
    {"cudaMallocPitch", EFFECT_ALLOCATE_ROWS},
    {"cuMemAllocPitch_v2", EFFECT_ALLOCATE_ROWS},
    {"cudaMalloc3D", EFFECT_ALLOCATE_VOLUME},
    {"cuMemCreate", EFFECT_ALLOCATE_PHYSICAL},
    {"cudaFree", EFFECT_FREE},
    {"cuMemFree_v2", EFFECT_FREE},
    {"cu*FreeAsync", EFFECT_FREE},
    {"cu*FreeHost", EFFECT_FREE},
    {"cuMemRelease", EFFECT_FREE},
    {"cu*StreamBeginCapture*", EFFECT_BEGIN_CAPTURE},
    {"cu*StreamEndCapture", EFFECT_END_CAPTURE},
    {"cudaDeviceReset", EFFECT_END_CONTEXT},
    {"cuDevicePrimaryCtxReset*", EFFECT_END_CONTEXT},
    {"cuCtxDestroy*", EFFECT_END_CONTEXT},
    {"cu*ProfilerStart", EFFECT_START_PROFILER},
    {"cu*ProfilerStop", EFFECT_STOP_PROFILER},
};

static enum effect effect_of(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(effects); i++) {
        if (fnmatch(effects[i].pattern, name, 0) == 0)
            return effects[i].effect;
    }
    return EFFECT_NONE;
}

/* Frameworks make several of these for each launch, and a callback would take longer than they do.
 */
static bool is_trivial(const char *name)
{
    static const char *const parts[] = {
        "Get",       "Peek",         "Occupancy",         "IsCapturing",  "CaptureMode",
        "SetDevice", "Current",      "CallConfiguration", "cudaRegister", "cudaUnregister",
        "TensorMap", "SetAttribute", "cudaInitModule",    "TotalMem",
    };
    if (strstr(name, "MemGetInfo") || strstr(name, "GetDeviceProperties"))
        return false;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (strstr(name, parts[i]))
            return true;
    }
    return strncmp(name, "cu", 2) != 0;
}

/* "__cudaLaunchKernel_ptsz_v13000" is what a program calls cudaLaunchKernel. */
static void plain_name(const char *given, char name[LONGEST_NAME])
{
    snprintf(name, LONGEST_NAME, "%s", given + strspn(given, "_"));
    char *ending = strrchr(name, '_');
    if (ending && ending[1] == 'v' && strspn(ending + 2, "0123456789") >= LEAST_RELEASE_DIGITS)
        *ending = '\0';
    ending = strrchr(name, '_');
    if (ending && (strcmp(ending, "_ptsz") == 0 || strcmp(ending, "_ptds") == 0))
        *ending = '\0';
}

static struct function *place_of(CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
    return domain == CUPTI_CB_DOMAIN_DRIVER_API ? &driver_functions[id] : &runtime_functions[id];
}

static bool learn(CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
    const char *given = NULL;
    if (library.cuptiGetCallbackName(domain, id, &given) != CUPTI_SUCCESS || !given)
        return false;
    char name[LONGEST_NAME];
    plain_name(given, name);
    if (is_trivial(name))
        return false;
    enum effect effect = effect_of(name);
    if (effect == EFFECT_NONE && !plugin_subscribes(WIRE_RUNTIME_CALLS))
        return false;
    struct function *function = place_of(domain, id);
    function->given_name = given;
    function->effect = effect;
    function->is_of_driver = domain == CUPTI_CB_DOMAIN_DRIVER_API;
    function->has_stream_per_thread = strstr(given, "_ptsz") || strstr(given, "_ptds");
    return true;
}

CUptiResult functions_enable(CUpti_SubscriberHandle subscriber)
{
    static const CUpti_CallbackDomain domains[] = {CUPTI_CB_DOMAIN_RUNTIME_API,
                                                   CUPTI_CB_DOMAIN_DRIVER_API};
    CUptiResult outcome = CUPTI_ERROR_INVALID_PARAMETER;
    for (size_t i = 0; i < COUNT_OF(domains); i++) {
        for (CUpti_CallbackId id = 1; id < MOST_IDS; id++) {
            if (!learn(domains[i], id))
                continue;
            CUptiResult result = library.cuptiEnableCallback(1, subscriber, domains[i], id);
            if (outcome != CUPTI_SUCCESS)
                outcome = result;
        }
    }
    return outcome;
}

struct function *function_find(CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
    struct function *function = id < MOST_IDS ? place_of(domain, id) : NULL;
    return function && function->given_name ? function : NULL;
}

wire_text_id function_name(struct function *function)
{
    wire_text_id text = atomic_load_explicit(&function->name, memory_order_relaxed);
    if (!text) {
        char name[LONGEST_NAME];
        plain_name(function->given_name, name);
        text = plugin_text(name);
        function->name = text;
    }
    return text;
}
