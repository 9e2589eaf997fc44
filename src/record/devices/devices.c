#include "record/devices/devices.h"

#include "base/quantity.h"
#include "import/source.h"
#include "record/devices/plugins.h"
#include "record/devices/reader.h"
#include "record/devices/silence.h"
#include "record/link/shared_memory.h"
#include "record/overhead/calibration.h"
#include "record/resources.h"
#include "record/sink.h"
#include "runtime/ticks.h"
#include "store/overhead.h"

#define BUSY_PATIENCE (3 * MILLISECOND)
#define PENDING_TOPIC "devices-pending"

enum {
    BUSY_CHUNKS = 8,
    /* Writing an event, beside the clocks that it reads. */
    EVENT_CYCLES = 60,
};

struct devices {
    struct part part;
    struct tracker *tracker;
    struct catalog *catalog;
    uint32_t switches;
    bool starts_paused, discards, has_finished;
    bool has_noted_pending, has_written;
    struct shared_memory annex;
    struct plugin_environment environment;
    int64_t horizon, counted_losses;
    struct device_events events;
    struct device_reader reader; /* it has no roster until there is a link */
    struct silence silence;
    bool is_recording;
};

static struct devices *devices_of(struct part *part)
{
    return (struct devices *)part;
}

static bool is_reading(const struct devices *devices)
{
    return devices->reader.roster && !devices->has_finished;
}

static void collect(struct part *part, int64_t horizon)
{
    struct devices *devices = devices_of(part);
    if (!is_reading(devices))
        return;
    devices->horizon = horizon;
    device_reader_collect(&devices->reader);
    device_events_poll(&devices->events, devices->is_recording);
}

static void set_recording(struct part *part, int64_t time, bool on)
{
    (void)time;
    struct devices *devices = devices_of(part);
    device_events_poll(&devices->events, devices->is_recording);
    devices->is_recording = on;
}

static void advance(struct part *part, int64_t time)
{
    struct devices *devices = devices_of(part);
    if (!is_reading(devices) || devices->reader.logs.waiting.count == 0)
        return;
    if (devices->discards)
        catalog_count(devices->catalog, STAT_DISCARDED_EVENTS, logs_discard(&devices->reader.logs));
    else
        device_reader_read(&devices->reader, LEAST(time, devices->horizon));
}

static void drained(struct part *part, int64_t horizon)
{
    (void)horizon;
    struct event_logs *logs = &devices_of(part)->reader.logs;
    part->patience_ns = logs->chunks_read >= BUSY_CHUNKS ? BUSY_PATIENCE : LINK_PATIENCE;
    logs->chunks_read = 0;
    silence_look(&devices_of(part)->silence);
}

static void on_thread_start(struct part *part, struct thread *thread, int64_t time)
{
    (void)time;
    device_reader_add_thread(&devices_of(part)->reader, thread);
}

static void end_image(struct devices *devices, const struct process *process, bool is_exec)
{
    device_reader_end_image(&devices->reader, process, is_exec);
    silence_look_at(&devices->silence, process);
}

static void on_thread_end(struct part *part, struct thread *thread, int64_t time)
{
    (void)time;
    if (thread_is_alone(thread))
        end_image(devices_of(part), thread->process, false);
}

static void on_exec(struct part *part, struct process *process, int64_t time)
{
    (void)time;
    end_image(devices_of(part), process, true);
}

static void count_costs(struct devices *devices)
{
    const struct device_events *events = &devices->events;
    int64_t regions = 0, calls = 0;
    double cycles = (double)catalog_stat(devices->catalog, STAT_DEVICE_EVENTS) * EVENT_CYCLES;
    for (size_t i = 0; i < WIRE_MOST_PLUGINS; i++) {
        struct shared_text name;
        inventory_text(&events->inventory, events->inventory.annex->plugins[i], &name);
        const struct plugin *plugin = plugin_named(name.text);
        *(plugin && plugin->switches & WIRE_REGIONS ? &regions : &calls) += events->calls[i];
        cycles += plugin ? (double)events->works[i] * plugin->work_cycles : 0;
    }
    catalog_set_stat(devices->catalog, STAT_REGIONS, regions);
    catalog_set_stat(devices->catalog, STAT_RUNTIME_CALLS, calls);
    int64_t clocks = 2 * (calls + regions) + catalog_stat(devices->catalog, STAT_DEVICE_MARKERS);
    double ns_per_tick =
        devices->reader.clock == WIRE_CYCLE_COUNTER ? devices->reader.timebase.ns_per_tick : 1;
    double cost = (double)devices->reader.logs.annex->cost_ticks * ns_per_tick +
                  cycles * calibrated_cycle_ns() + (double)clocks * calibrated_clock_ns();
    /* The program can write over its count. */
    if (cost >= 0 && cost < (double)(INT64_MAX / 4))
        overhead_set(devices->catalog, OVERHEAD_DEVICE_EVENTS, (int64_t)cost);
}

static void count_losses(struct devices *devices)
{
    catalog_count(devices->catalog, STAT_SKIPPED_RECORDS, devices->reader.logs.skipped);
    devices->reader.logs.skipped = 0;
    if (devices->events.inventory.annex->text_bytes_taken >= WIRE_TEXT_BYTES)
        catalog_note(devices->catalog, "devices-names",
                     "The plug-ins had over %s of different names, so later ones are missing.",
                     format_bytes(WIRE_TEXT_BYTES).text);
    uint64_t lost = devices->reader.logs.annex->lost_events;
    if (lost <= (uint64_t)devices->counted_losses || lost > INT64_MAX / 4)
        return;
    catalog_count(devices->catalog, STAT_LOST_EVENTS, (int64_t)lost - devices->counted_losses);
    devices->counted_losses = (int64_t)lost;
    catalog_note(devices->catalog, "devices-lost",
                 "%s device events were lost: tare stood still for ten seconds, the agent had no "
                 "memory, or over 7,000 threads had events at once.",
                 format_count(devices->counted_losses).text);
}

static void commit(struct part *part, int64_t time)
{
    (void)time;
    struct devices *devices = devices_of(part);
    if (!is_reading(devices))
        return;
    count_costs(devices);
    count_losses(devices);
    if (devices->events.sheet.has_events && !devices->has_noted_pending)
        catalog_note(devices->catalog, PENDING_TOPIC,
                     "Device work is written when a recording ends, so this profile lacks it.");
    devices->has_noted_pending |= devices->events.sheet.has_events;
}

static void submit(void *sink, struct catalog *catalog)
{
    sink_has_room(sink, true);
    sink_submit_early(sink, catalog);
}

static void write_rows(struct devices *devices)
{
    struct sheet *sheet = &devices->events.sheet;
    if (!sheet->has_events)
        return;
    ranges_add_open(&devices->events.ranges, sheet);
    device_events_add_awaited(&devices->events);
    struct import_job job = {.input = &(struct input){.name = "the recording"},
                             .catalog = devices->catalog,
                             .submit = submit,
                             .context = tracker_parts(devices->tracker)->sink};
    struct error *error = sheet_write(sheet, &job);
    if (error)
        catalog_note(devices->catalog, PENDING_TOPIC, "Device work is missing: %s.",
                     error->message);
    else
        catalog_withdraw_note(devices->catalog, PENDING_TOPIC);
    error_free(error);
    sheet_free(sheet);
    *sheet = sheet_new(&devices->events.inventory);
    devices->has_written = true;
}

struct error *devices_derive(struct part *part, sqlite3 *db)
{
    if (!devices_of(part)->has_written)
        return NULL;
    if (catalog_stat(devices_of(part)->catalog, STAT_REGIONS) > 0)
        TRY(sql_run(db, record_name_regions_sql));
    return import_finish(db, IMPORT_FOR_SQL);
}

static void finish(struct part *part, int64_t time)
{
    struct devices *devices = devices_of(part);
    if (is_reading(devices) && !devices->discards)
        silence_explain(&devices->silence, &devices->events);
    commit(part, time);
    devices->has_finished = true;
    write_rows(devices);
}

static void free_devices(struct part *part)
{
    struct devices *devices = devices_of(part);
    device_reader_free(&devices->reader);
    device_events_free(&devices->events);
    plugin_environment_free(&devices->environment);
    shared_memory_free(&devices->annex);
    free(devices);
}

struct part *devices_part_new(const struct record_options *options, struct tracker *tracker)
{
    static const struct part_methods methods = {.set_recording = set_recording,
                                                .collect = collect,
                                                .advance = advance,
                                                .drained = drained,
                                                .on_thread_start = on_thread_start,
                                                .on_thread_end = on_thread_end,
                                                .on_exec = on_exec,
                                                .commit = commit,
                                                .finish = finish,
                                                .free = free_devices};
    if (!options->devices)
        return NULL;
    struct devices *devices = NEW(struct devices);
    devices->part = (struct part){&methods, LINK_PATIENCE};
    devices->tracker = tracker;
    devices->catalog = devices->events.catalog = tracker_catalog(tracker);
    devices->switches = options->devices;
    devices->starts_paused = options->devices_paused;
    devices->discards = !wire_mode_keeps(options->mode);
    devices->annex.fd = -1;
    devices->events.sheet = sheet_new(&devices->events.inventory);
    devices->reader.events = &devices->events;
    devices->silence = (struct silence){.census = tracker_census(tracker),
                                        .switches = options->devices,
                                        .starts_paused = options->devices_paused};
    ticks_choose_clock();
    devices->reader.clock = ticks_are_cycles ? WIRE_CYCLE_COUNTER : WIRE_MONOTONIC_CLOCK;
    timebase_add(&devices->reader.timebase, ticks_cycle_moment());
    catalog_number(devices->catalog, "device_switches", options->devices);
    return &devices->part;
}

struct error *devices_join_link(struct part *part, struct link_options *link)
{
    struct devices *devices = devices_of(part);
    if (!devices->annex.memory)
        TRY(shared_memory_create_annex(&devices->annex, sizeof(struct wire_device_annex)));
    struct wire_device_annex *annex = devices->annex.memory;
    annex->switches = devices->switches;
    annex->starts_paused = devices->starts_paused;
    annex->logs.options.ticks_are_cycles = devices->reader.clock == WIRE_CYCLE_COUNTER;
    devices->reader.logs.annex = &annex->logs;
    devices->events.inventory.annex = annex;
    link->device_annex = devices->annex.address;
    link->replay.has_devices = true;
    return NULL;
}

void devices_use_link(struct part *part, const struct link *link)
{
    devices_of(part)->reader.roster = &link_replay(link)->roster;
}

char **devices_environment(struct part *part, const char *program, char *const *environment)
{
    struct devices *devices = devices_of(part);
    return plugins_invite(&devices->environment, program, environment, devices->switches,
                          devices->catalog);
}
