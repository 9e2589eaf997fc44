/* All that a plug-in needs of tare: see docs/plugins.md. A plug-in is a library of its own, which a
 * runtime loads or the recorder preloads. It tells what the runtime does, from any thread, in any
 * order, and as late as it likes.
 *
 * But for plugin_open() and plugin_note(), nothing here takes a lock, calls malloc or changes
 * errno, and only a thread's first event, a stack that is new or a full buffer makes a system call.
 * All of it may be called without a recorder, and then does nothing. */
#pragma once

#include "wire/device_events.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* For the entry points that the runtime looks for, and the functions that are interposed. */
#define PLUGIN_EXPORT __attribute__((visibility("default")))

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Call it once the program uses the runtime, with the name of the plug-in's row in
 * record/devices/plugins.c. It may be called again. False if this process is not being recorded
 * with --devices: then pass everything on untouched. */
bool plugin_open(const char *name);

/* Whether to subscribe to any of these kinds (enum wire_switch). It never changes, and is false in
 * the mode where all is set up and nothing is enabled. */
bool plugin_subscribes(uint32_t kinds);
/* Whether to record any of these kinds now. A hook asks first, and returns at once if not: during a
 * delay or a pause, and in the mode that measures empty hooks. Ask when work is launched, not when
 * it has finished: the functions below take whatever they are given. */
bool plugin_wants(uint32_t kinds);
/* Whether it may want them later. What must be counted from the start is counted while it does. */
bool plugin_may_want(uint32_t kinds);
/* As the program asks, for all plug-ins of this process. */
void plugin_pause(void);
void plugin_resume(void);
/* The program says that the part to profile begins here: its calls, work and ranges that are over
 * by now are left out. */
void plugin_forget_earlier(void);

int64_t plugin_now(void);

/* Equal texts give equal ids, for the price of a hash. They are kept for good, so this is for names
 * that come again and again. 0 for NULL. */
wire_text_id plugin_text(const char *text);
/* The same for a text that never changes: it is looked up once, and `kept` starts as 0. */
static inline wire_text_id plugin_kept_text(_Atomic wire_text_id *kept, const char *text)
{
    wire_text_id id = atomic_load_explicit(kept, memory_order_relaxed);
    if (!id)
        *kept = id = plugin_text(text);
    return id;
}
#define PLUGIN_TEXT(literal)                                                                       \
    __extension__({                                                                                \
        static _Atomic wire_text_id kept_;                                                         \
        plugin_kept_text(&kept_, literal);                                                         \
    })

/* For a runtime that has no correlations of its own. Never 0. */
uint64_t plugin_correlation(void);

/* What may go with a span. Each pointer may be NULL, and a call takes only the labels. */
struct plugin_details {
    const struct wire_collective *collective;
    const struct wire_transfer *transfer;
    const struct wire_wait *wait;
    const struct wire_label *labels;
    size_t label_count;
};

/* Each tells of something that is over. `details` may be NULL. A stack leaves out the plug-in's own
 * frames, and is taken only if stacks are switched on. */
void plugin_call(const struct wire_host_call *call, const struct plugin_details *details);
void plugin_work(const struct wire_work *work, const struct plugin_details *details);
void plugin_allocation(const struct wire_allocation *allocation);
void plugin_vulkan_memory(const struct wire_vulkan_memory *event);
void plugin_reading(const struct wire_reading *reading);

/* Ranges and marks as of now. The name is copied each time, so every one may differ. The domain is
 * 0 for the default one. Pushes and pops nest within a thread and a domain; a start is ended by its
 * id, in any thread. A range that is open when the process ends is kept as unfinished. `facts` may
 * be NULL. */
void plugin_push(wire_text_id domain, const char *name, const struct wire_range_facts *facts);
void plugin_pop(wire_text_id domain);
void plugin_start(wire_text_id domain, const char *name, const struct wire_range_facts *facts,
                  uint64_t id);
void plugin_end(uint64_t id);
void plugin_mark(wire_text_id domain, const char *name, const struct wire_range_facts *facts);

/* These may come at any time, and more than once. */
void plugin_describe_device(const struct wire_device *device);
void plugin_name_stream(int32_t device, int64_t stream, const char *name);
void plugin_name_thread(int32_t tid, const char *name);
/* Stacks leave out this code too, as that of a library which calls the plug-in back. */
void plugin_hide(const char *name, const void *code_start, const void *code_end);
void plugin_rank(uint32_t rank);
/* One line for the user, such as why nothing can be traced. Reports repeat it. */
void plugin_note(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Turns a device's clock into the host's. All zeroes is one that knows nothing yet. */
struct plugin_clock {
    _Atomic int64_t offset;
    atomic_bool is_known;
};

/* The device's clock showed `shown` at some moment from `before` to `after` on the host's. The
 * offset moves no more than it must to agree, so that it follows a drift. Returns it: add it to
 * both ends of a piece of work, and the duration stays the device's own. */
int64_t plugin_align(struct plugin_clock *clock, int64_t shown, int64_t before, int64_t after);
