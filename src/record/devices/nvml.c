#include "record/devices/nvml.h"

#include "base/clock.h"
#include "base/condition.h"
#include "base/memory.h"
#include "record/devices/nvml_abi.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>

#define PERIOD (100 * MILLISECOND)
#define LONGEST_STOP (2 * SECOND)

enum { MOST_GPUS = 64, KIB = 1024 };

struct link_total {
    int64_t time;
    uint64_t kibibytes;
};

struct gpu {
    int64_t device;
    char bus[32];
    bool is_sought;
    void *handle;
    struct link_total links[2];
};

struct nvml {
    pthread_t thread;
    bool is_running;
    struct nvml_functions call;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool is_stopping;
    struct gpu gpus[MOST_GPUS]; /* once counted, each is the thread's */
    size_t gpu_count;
    struct nvml_news news;
};

static void fail(struct nvml *nvml, char *failure)
{
    pthread_mutex_lock(&nvml->lock);
    free(nvml->news.failure);
    nvml->news.failure = failure;
    pthread_mutex_unlock(&nvml->lock);
}

static bool load(struct nvml *nvml)
{
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        fail(nvml, mem_printf("cannot load %s", dlerror()));
        return false;
    }
    struct nvml_functions *call = &nvml->call;
#define FIND(name) call->name = dlsym(library, #name)
    FIND(nvmlInit_v2);
    FIND(nvmlErrorString);
    FIND(nvmlDeviceGetHandleByPciBusId_v2);
    FIND(nvmlDeviceGetMemoryInfo_v2);
    FIND(nvmlDeviceGetUtilizationRates);
    FIND(nvmlDeviceGetClockInfo);
    FIND(nvmlDeviceGetPowerUsage);
    FIND(nvmlDeviceGetPcieThroughput);
    FIND(nvmlDeviceGetFieldValues);
#undef FIND
    if (!call->nvmlInit_v2 || !call->nvmlErrorString || !call->nvmlDeviceGetHandleByPciBusId_v2) {
        fail(nvml, mem_strdup("libnvidia-ml.so.1 is too old"));
        return false;
    }
    int result = call->nvmlInit_v2();
    if (result != NVML_OK)
        fail(nvml, mem_printf("NVML does not start (%s)", call->nvmlErrorString(result)));
    return result == NVML_OK;
}

static void add(struct nvml *nvml, const struct gpu *gpu, enum wire_counter_group group,
                const char *name, const char *unit, double value)
{
    struct nvml_reading reading = {gpu->device, clock_now(), name, unit, group, value};
    pthread_mutex_lock(&nvml->lock);
    vector_push(&nvml->news.readings, reading);
    pthread_mutex_unlock(&nvml->lock);
}

/* A counter that this GPU or this user may not have is left out. */
#define GIVES(function, ...)                                                                       \
    (nvml->call.function && nvml->call.function(gpu->handle, __VA_ARGS__) == NVML_OK)

static void read_link(struct nvml *nvml, struct gpu *gpu, uint32_t id, const char *name)
{
    struct nvml_field field = {.id = id, .scope = NVML_ALL_LINKS};
    if (!GIVES(nvmlDeviceGetFieldValues, 1, &field) || field.result != NVML_OK ||
        field.type != NVML_FIELD_OF_64_BITS)
        return;
    struct link_total *last = &gpu->links[id == NVML_LINK_RECEIVED];
    struct link_total now = {clock_now(), field.value};
    if (last->time && now.time > last->time && now.kibibytes >= last->kibibytes)
        add(nvml, gpu, WIRE_SYSTEM_COUNTER, name, "bytes/s",
            (double)(now.kibibytes - last->kibibytes) * KIB * SECOND /
                (double)(now.time - last->time));
    *last = now;
}

static void read_gpu(struct nvml *nvml, struct gpu *gpu)
{
    struct nvml_memory memory = {.version = NVML_MEMORY_VERSION};
    struct nvml_utilization percent;
    uint32_t value;
    if (GIVES(nvmlDeviceGetMemoryInfo_v2, &memory))
        add(nvml, gpu, WIRE_MEMORY_COUNTER, "memory used", "bytes", (double)memory.used);
    if (GIVES(nvmlDeviceGetUtilizationRates, &percent)) {
        add(nvml, gpu, WIRE_COMPUTE_COUNTER, "GPU busy", "%", percent.gpu);
        add(nvml, gpu, WIRE_MEMORY_COUNTER, "memory busy", "%", percent.memory);
    }
    if (GIVES(nvmlDeviceGetClockInfo, NVML_SM_CLOCK, &value))
        add(nvml, gpu, WIRE_COMPUTE_COUNTER, "SM clock", "MHz", value);
    if (GIVES(nvmlDeviceGetClockInfo, NVML_MEMORY_CLOCK, &value))
        add(nvml, gpu, WIRE_MEMORY_COUNTER, "memory clock", "MHz", value);
    if (GIVES(nvmlDeviceGetPowerUsage, &value))
        add(nvml, gpu, WIRE_SYSTEM_COUNTER, "power", "W", value / 1000.0);
    read_link(nvml, gpu, NVML_LINK_SENT, "NVLink sent");
    read_link(nvml, gpu, NVML_LINK_RECEIVED, "NVLink received");
    if (GIVES(nvmlDeviceGetPcieThroughput, NVML_PCIE_SENT, &value))
        add(nvml, gpu, WIRE_SYSTEM_COUNTER, "PCIe sent", "bytes/s", (double)value * KIB);
    if (GIVES(nvmlDeviceGetPcieThroughput, NVML_PCIE_RECEIVED, &value))
        add(nvml, gpu, WIRE_SYSTEM_COUNTER, "PCIe received", "bytes/s", (double)value * KIB);
}

static void visit(struct nvml *nvml, struct gpu *gpu)
{
    if (!gpu->is_sought) {
        int result = nvml->call.nvmlDeviceGetHandleByPciBusId_v2(gpu->bus, &gpu->handle);
        if (result != NVML_OK) {
            gpu->handle = NULL;
            fail(nvml, mem_printf("NVML does not show the GPU at %s (%s)", gpu->bus,
                                  nvml->call.nvmlErrorString(result)));
        }
        gpu->is_sought = true;
    }
    if (gpu->handle)
        read_gpu(nvml, gpu);
}

static void *poll_gpus(void *context)
{
    struct nvml *nvml = context;
    pthread_setname_np(pthread_self(), "tare-nvml");
    if (!load(nvml))
        return NULL;
    pthread_mutex_lock(&nvml->lock);
    while (!nvml->is_stopping) {
        struct timespec next_round = ns_timespec(clock_now() + PERIOD);
        for (size_t i = 0; i < nvml->gpu_count && !nvml->is_stopping; i++) {
            pthread_mutex_unlock(&nvml->lock);
            visit(nvml, &nvml->gpus[i]);
            pthread_mutex_lock(&nvml->lock);
        }
        if (!nvml->is_stopping)
            pthread_cond_timedwait(&nvml->changed, &nvml->lock, &next_round);
    }
    pthread_mutex_unlock(&nvml->lock);
    return NULL;
}

static struct nvml *nvml_new(void)
{
    struct nvml *nvml = NEW(struct nvml);
    monotonic_condition_init(&nvml->changed);
    pthread_mutex_init(&nvml->lock, NULL);
    return nvml;
}

static void start(struct nvml *nvml)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(&nvml->thread, NULL, poll_gpus, nvml);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    nvml->is_running = failure == 0;
    if (failure)
        fail(nvml, mem_printf("cannot start a thread (%s)", strerror(failure)));
}

void nvml_watch(struct nvml **place, int64_t device, const char *bus)
{
    struct nvml *nvml = *place ? *place : nvml_new();
    *place = nvml;
    for (size_t i = 0; i < nvml->gpu_count; i++) {
        if (nvml->gpus[i].device == device)
            return;
    }
    if (nvml->gpu_count == MOST_GPUS)
        return;
    struct gpu *gpu = &nvml->gpus[nvml->gpu_count];
    gpu->device = device;
    memcpy(gpu->bus, bus, strnlen(bus, sizeof gpu->bus - 1));
    pthread_mutex_lock(&nvml->lock);
    nvml->gpu_count++;
    pthread_mutex_unlock(&nvml->lock);
    if (!nvml->is_running)
        start(nvml);
}

struct nvml_news nvml_take(struct nvml *nvml)
{
    struct nvml_news news = {0};
    if (nvml) {
        pthread_mutex_lock(&nvml->lock);
        news = nvml->news;
        nvml->news = (struct nvml_news){0};
        pthread_mutex_unlock(&nvml->lock);
    }
    return news;
}

void nvml_free(struct nvml *nvml)
{
    if (!nvml)
        return;
    pthread_mutex_lock(&nvml->lock);
    nvml->is_stopping = true;
    pthread_cond_signal(&nvml->changed);
    pthread_mutex_unlock(&nvml->lock);
    /* A driver that hangs keeps the thread, and the thread keeps its memory. */
    struct timespec deadline = ns_timespec(clock_ns(CLOCK_REALTIME) + LONGEST_STOP);
    if (nvml->is_running && pthread_timedjoin_np(nvml->thread, NULL, &deadline) != 0)
        return;
    nvml_news_free(&nvml->news);
    free(nvml);
}

void nvml_news_free(struct nvml_news *news)
{
    vector_free(&news->readings);
    free(TAKE(news->failure));
}
