/* The processes, threads, devices and lanes that a trace's tracks become. */
#include "import/devices/assembly.h"
#include "import/resources.h"

#include <inttypes.h>

void places_begin(struct assembly *assembly)
{
    struct device_trace *trace = assembly->trace;
    assembly->tracks = mem_alloc(trace->tracks.count, sizeof *assembly->tracks);
    for (size_t i = 0; i < trace->devices.count; i++) {
        if (trace->devices.items[i].is_kept)
            place_device(assembly, trace->devices.items[i].number);
    }
}

void places_free(struct assembly *assembly)
{
    for (size_t i = 0; assembly->tracks && i < assembly->trace->tracks.count; i++) {
        vector_free(&assembly->tracks[i].open);
        vector_free(&assembly->tracks[i].waiting_links);
    }
    free(assembly->tracks);
    map_free(&assembly->device_ids);
    map_free(&assembly->process_ids);
    interner_free(&assembly->lane_keys);
    VECTOR_EACH (lane, &assembly->lanes)
        vector_free(&lane->level_ends);
    vector_free(&assembly->lanes);
}

uint32_t place_device(struct assembly *assembly, int64_t number)
{
    bool is_new;
    union map_value *id = map_insert(&assembly->device_ids, (uint64_t)number, &is_new);
    if (is_new) {
        struct device_trace *trace = assembly->trace;
        size_t place = trace_device_place(trace, number);
        const struct device_facts *device = &trace->devices.items[place];
        id->number = catalog_timeline_ids(assembly->catalog)->devices++;
        catalog_add_row(
            assembly->catalog, import_add_device_sql,
            VALUES(number_value(id->number), id_value(catalog_source_id(assembly->catalog)),
                   number_value(device->shown_number), text_value(text_of(trace, device->name)),
                   number_value(device->memory_bytes)));
    }
    return (uint32_t)id->number;
}

static uint32_t place_process(struct assembly *assembly, int64_t pid)
{
    if (assembly->trace->facts.is_live)
        return (uint32_t)pid;
    bool is_new;
    union map_value *id = map_insert(&assembly->process_ids, (uint64_t)pid, &is_new);
    if (is_new) {
        const union map_value *name = map_find(&assembly->trace->process_names, (uint64_t)pid);
        struct process_row row = untimed_process(
            number_or(pid, 0), name ? text_of(assembly->trace, name->number) : NULL);
        catalog_put_process(assembly->catalog, &row);
        id->number = row.id;
    }
    return (uint32_t)id->number;
}

uint32_t place_thread(struct assembly *assembly, int64_t track)
{
    const struct track *facts = &assembly->trace->tracks.items[track];
    uint32_t *id = &assembly->tracks[track].thread_id;
    if (assembly->trace->facts.is_live && facts->key.kind == TRACK_THREAD)
        return (uint32_t)facts->key.number;
    if (*id == CATALOG_NOBODY && facts->key.kind == TRACK_THREAD) {
        struct thread_row row =
            untimed_thread(place_process(assembly, facts->key.pid), number_or(facts->key.number, 0),
                           text_of(assembly->trace, facts->name));
        catalog_put_thread(assembly->catalog, &row);
        *id = row.id;
    }
    return *id;
}

static const char *lane_kind(enum track_kind track, int64_t role)
{
    static const char *const of_roles[] = {
        [ROLE_OPERATOR] = "framework", [ROLE_MARKER] = "marker", [ROLE_RUNTIME] = "runtime",
        [ROLE_OS_CALL] = "call",       [ROLE_OTHER] = "slice",
    };
    switch (track) {
    case TRACK_STREAM:
        return "stream";
    case TRACK_COMMUNICATION:
        return "communication";
    case TRACK_COUNTER:
        return "counter";
    default:
        return of_roles[role == NO_NUMBER ? ROLE_OTHER : role];
    }
}

static uint32_t add_lane(struct assembly *assembly, int64_t track, int64_t role, int64_t name)
{
    const struct device_trace *trace = assembly->trace;
    const struct track_key *key = &trace->tracks.items[track].key;
    bool is_thread = key->kind == TRACK_THREAD;
    if (name == NO_NUMBER && !is_thread)
        name = trace->tracks.items[track].name;
    struct lane_row row = {.kind = lane_kind((enum track_kind)key->kind, role),
                           .name = text_of(trace, name),
                           .unit = text_of(trace, key->unit),
                           .process_id = NO_ID,
                           .thread_id = is_thread ? place_thread(assembly, track) : NO_ID};
    if (is_thread || key->pid != NO_NUMBER)
        row.process_id = place_process(assembly, key->pid);
    row.has_device =
        key->device != NO_NUMBER || key->kind == TRACK_STREAM || key->kind == TRACK_COMMUNICATION;
    if (row.has_device)
        row.device_id = place_device(assembly, key->device);
    char stream_name[32];
    if (!row.name && key->kind == TRACK_STREAM && key->number != NO_NUMBER) {
        snprintf(stream_name, sizeof stream_name, "stream %" PRId64, key->number);
        row.name = stream_name;
    }
    uint32_t id = timeline_add_lane(assembly->catalog, row);
    int64_t group = trace->tracks.items[track].counter_group;
    if (group != NO_NUMBER) {
        catalog_add_row(assembly->catalog, "INSERT INTO gpu_lane VALUES (?, NULL)",
                        VALUES(id_value(id)));
        catalog_add_row(assembly->catalog, import_add_gpu_lane_group_sql,
                        VALUES(id_value(id), number_value(group)));
    }
    return id;
}

struct lane_state *place_lane(struct assembly *assembly, int64_t track, int64_t role, int64_t name)
{
    bool is_framework = role != NO_NUMBER && role <= ROLE_QUEUE;
    const int64_t key[] = {track, is_framework ? ROLE_OPERATOR : role, name};
    bool is_new;
    uint32_t place = intern_bytes(&assembly->lane_keys, key, sizeof key, &is_new);
    if (is_new)
        vector_push(&assembly->lanes, {.id = add_lane(assembly, track, key[1], name)});
    return &assembly->lanes.items[place];
}
