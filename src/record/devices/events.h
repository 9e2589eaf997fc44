/* Checks the events of plug-ins, and enters them in a sheet. */
#pragma once

#include "record/devices/nvml.h"
#include "record/devices/ranges.h"
#include "record/devices/vulkan.h"

/* Start it as all zeroes but for the first three. */
struct device_events {
    struct catalog *catalog;
    struct inventory inventory;
    struct sheet sheet;

    struct open_ranges ranges;
    struct vulkan_books vulkan;
    struct map blocks;     /* the sizes of live allocations, by a hash of their owner and address */
    struct map thread_ids; /* by process id and tid, also of threads that have ended */
    struct map images;     /* the present one of each process id */
    uint32_t image_count;
    struct map held;    /* the bytes in use, by image and device */
    struct map awaited; /* by thread: the collective that it said it waits in */
    struct interner notes;
    struct nvml *nvml; /* NULL until an NVIDIA GPU is used */
    int64_t calls[WIRE_MOST_PLUGINS], works[WIRE_MOST_PLUGINS];
};

struct device_event {
    struct wire_device_event head;
    struct origin origin;
    uint32_t callsite_id;
    const uint8_t *bytes; /* in shared memory; as many as the head says */
};

/* False if it makes no sense. */
bool device_events_enter(struct device_events *events, const struct device_event *event);
/* Adds, as unfinished, the collectives that threads are still waiting in. */
void device_events_add_awaited(struct device_events *events);
/* Takes in the counters that the recorder reads itself. */
void device_events_poll(struct device_events *events, bool is_wanted);
uint32_t device_events_image(struct device_events *events, uint32_t process_id);
/* The process ends or runs another program, so its memory is free. */
void device_events_end_image(struct device_events *events, uint32_t process_id, bool is_exec);
void device_events_free(struct device_events *events);
