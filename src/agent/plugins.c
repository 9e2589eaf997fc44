#include "agent/plugins.h"

#include "agent/lifecycle.h"
#include "agent/log/desk.h"
#include "agent/next.h"
#include "agent/own_stack.h"
#include "agent/shared_texts.h"

#include <string.h>

/* One stack in this many is timed, and stands for the others. */
enum { TIMED_ONE_IN = 61, LONGEST_USUAL_TICKS = 20000 };

static struct wire_device_annex *annex;
static struct log_set *logs;
static struct wire_plugin_host host;
static atomic_bool is_paused;
static __thread struct seat seat;

static struct {
    _Atomic uint64_t start, end;
} codes[WIRE_MOST_PLUGINS];

bool plugins_have_code_at(uint64_t address)
{
    for (size_t i = 0; annex && i < WIRE_MOST_PLUGINS && annex->plugins[i]; i++) {
        if (address < codes[i].end && address >= codes[i].start)
            return true;
    }
    return false;
}

static wire_text_id text(const char *bytes, size_t length)
{
    return shared_text(annex, bytes, length);
}

static int join(const char *name, const void *code_start, const void *code_end)
{
    wire_text_id id = text(name, strlen(name));
    for (int i = 0; id && i < WIRE_MOST_PLUGINS; i++) {
        wire_text_id found = 0;
        if (atomic_compare_exchange_strong(&annex->plugins[i], &found, id) || found == id) {
            codes[i].start = (uint64_t)code_start;
            codes[i].end = (uint64_t)code_end;
            return i;
        }
    }
    return -1;
}

static int64_t now(void)
{
    return clock_now();
}

/* Inline, so that the walk has one frame less to step out of. */
static inline __attribute__((always_inline)) uint32_t take_stack(struct desk *desk)
{
    bool is_timed = ++desk->walks % TIMED_ONE_IN == 0;
    int64_t began = is_timed ? log_ticks() : 0;
    capture_registers(&desk->stacks.registers);
    uint32_t stack = log_stack_number(&desk->stacks, &desk->log);
    if (is_timed) {
        int64_t ticks = log_ticks() - began;
        int64_t usual = ticks < LONGEST_USUAL_TICKS ? ticks : LONGEST_USUAL_TICKS;
        annex->logs.cost_ticks += ticks + (TIMED_ONE_IN - 1) * usual;
    }
    return stack;
}

static struct wire_room begin(size_t bytes, bool with_stack)
{
    bool takes_events = log_state(logs) != WIRE_CLOSED && wire_mode_buffers(host.header->mode);
    struct desk *desk = takes_events ? desk_take(logs, &seat) : NULL;
    if (!desk)
        return (struct wire_room){0};
    uint32_t stack =
        with_stack && host.switches & WIRE_STACKS ? take_stack(desk) : WIRE_LOG_NO_STACK;
    struct wire_log_event *event =
        log_begin(&desk->log, WIRE_LOG_DEVICE, 0, wire_log_tail_for(bytes));
    if (!event) {
        desk_leave(&seat, desk);
        return (struct wire_room){0};
    }
    event->stack = stack;
    return (struct wire_room){(struct wire_device_event *)(event + 1) - 1, desk};
}

/* The stamp only orders the event among mappings and exits, so it need not be exact. */
static void publish(struct wire_room room)
{
    struct desk *desk = room.writer;
    log_publish_at(&desk->log, (struct wire_log_event *)(room.event + 1) - 1, log_ticks());
    desk_leave(&seat, desk);
}

const struct wire_plugin_host *tare_plugin_host(void);
HOOK const struct wire_plugin_host *tare_plugin_host(void)
{
    lifecycle_start();
    return log_state(logs) != WIRE_CLOSED ? &host : NULL;
}

void plugins_start(void)
{
    if (!channel_header()->annexes[WIRE_DEVICE_ANNEX][0])
        return;
    struct pages shared = channel_map_annex(WIRE_DEVICE_ANNEX);
    void *own = shared.size >= sizeof *annex ? pages_for_this_process(sizeof *logs) : NULL;
    if (!own) {
        channel_tell(WIRE_NO_DEVICES);
        return;
    }
    clock_start();
    log_stacks_start();
    annex = shared.memory;
    log_ticks_are_cycles = annex->logs.options.ticks_are_cycles;
    is_paused = annex->starts_paused;
    host = (struct wire_plugin_host){.size = sizeof host,
                                     .header = channel_header(),
                                     .switches = annex->switches,
                                     .is_paused = &is_paused,
                                     .join = join,
                                     .now = now,
                                     .text = text,
                                     .begin = begin,
                                     .publish = publish};
    logs = own;
    *logs = (struct log_set){.header = host.header, .annex = &annex->logs};
    plugins_begin_thread();
}

void plugins_begin_thread(void)
{
    if (logs)
        desk_begin_thread(logs, &seat);
}

void plugins_end_thread(void)
{
    desk_end_thread(&seat);
}

void plugins_after_fork(void)
{
    if (!logs)
        return;
    *logs = (struct log_set){.header = host.header, .annex = &annex->logs, .was_forked = true};
    plugins_begin_thread();
}
