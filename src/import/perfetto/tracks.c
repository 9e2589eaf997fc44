#include "import/perfetto/tracks.h"

#include "base/clock.h"
#include "import/perfetto/tasks.h"
#include "store/timeline.h"

enum { MOST_ANCESTORS = 100 };

/* The fields of TrackDescriptor. */
enum {
    UUID = 1,
    NAME = 2,
    PROCESS = 3,
    THREAD = 4,
    PARENT_UUID = 5,
    COUNTER = 8,
    STATIC_NAME = 10,
    ATRACE_NAME = 13
};

static const char default_name[] = "Default Track";

struct counter {
    const char *unit;
    int64_t multiplier;
    bool is_incremental;
    double sum;
    uint64_t generation; /* of the sequence that added the sum up */
};

struct track {
    struct counter *counter; /* NULL for one of slices */
    uint32_t name, parent;   /* each may be NO_ID */
    uint32_t pid, tid;
    uint32_t lane_id;
    uint8_t owner;    /* enum pf_owner */
    bool is_task_own; /* it is the task's main track, of which there is one */
    bool is_resolving;
};

struct pf_tracks {
    VECTOR(struct track) all;
    struct map by_uuid;
    struct interner implied_keys;
    VECTOR(uint32_t) implied;
    struct map task_lanes; /* by owner, and utid or upid */
    struct arena arena;
};

struct pf_tracks *pf_tracks_new(void)
{
    return NEW(struct pf_tracks);
}

void pf_tracks_free(struct pf_tracks *tracks)
{
    vector_free(&tracks->all);
    map_free(&tracks->by_uuid);
    interner_free(&tracks->implied_keys);
    vector_free(&tracks->implied);
    map_free(&tracks->task_lanes);
    arena_free(&tracks->arena);
    free(tracks);
}

static uint32_t add_track(struct pf_tracks *tracks)
{
    vector_push(&tracks->all, {.name = NO_ID, .parent = NO_ID, .lane_id = NO_ID});
    return (uint32_t)tracks->all.count - 1;
}

uint32_t pf_track(struct pf_trace *trace, uint64_t uuid)
{
    bool added;
    union map_value *number = map_insert(&trace->tracks->by_uuid, uuid, &added);
    if (added)
        number->number = add_track(trace->tracks);
    if (added && uuid == 0)
        vector_last(&trace->tracks->all).name =
            pf_text_id(trace, default_name, sizeof default_name);
    return (uint32_t)number->number;
}

uint32_t pf_implied_track(struct pf_trace *trace, struct pf_implied_track key)
{
    struct pf_tracks *tracks = trace->tracks;
    bool added;
    uint32_t place = intern_bytes(&tracks->implied_keys, &key, sizeof key, &added);
    if (added) {
        vector_push(&tracks->implied, add_track(tracks));
        struct track *track = &vector_last(&tracks->all);
        track->owner = (uint8_t)key.owner;
        track->pid = key.pid;
        track->tid = key.tid;
        track->is_task_own = key.owner != PF_NO_OWNER && !key.is_async;
    }
    return tracks->implied.items[place];
}

void pf_set_sequence_thread(struct pf_sequence *sequence, struct cursor thread_descriptor)
{
    enum { PID = 1, TID = 2, REFERENCE_US = 6 };
    sequence->has_thread = sequence->has_thread_time = true;
    sequence->pid = (uint32_t)proto_find(thread_descriptor, PID).value;
    sequence->tid = (uint32_t)proto_find(thread_descriptor, TID).value;
    sequence->thread_time_ns =
        pf_add_scaled(0, proto_find(thread_descriptor, REFERENCE_US).value, MICROSECOND);
}

static void read_counter(struct pf_trace *trace, struct track *track, struct cursor message)
{
    enum { TYPE = 1, UNIT = 3, MULTIPLIER = 4, IS_INCREMENTAL = 5, UNIT_NAME = 6 };
    static const char *const units[] = {NULL, "ns", "count", "bytes"};
    static const char *const types[] = {NULL, "thread_time", "thread_instruction_count"};
    if (!track->counter)
        track->counter = arena_alloc(&trace->tracks->arena, sizeof *track->counter);
    struct counter *counter = track->counter;
    uint64_t type = proto_find(message, TYPE).value, unit = proto_find(message, UNIT).value;
    struct proto_field unit_name = proto_find(message, UNIT_NAME);
    if (type > 0 && type < COUNT_OF(types)) {
        unit = type;
        if (track->name == NO_ID)
            track->name = pf_text_id(trace, types[type], strlen(types[type]));
    }
    counter->unit = unit > 0 && unit < COUNT_OF(units) ? units[unit] : pf_text(trace, &unit_name);
    counter->multiplier = (int64_t)proto_find(message, MULTIPLIER).value;
    counter->is_incremental = proto_find(message, IS_INCREMENTAL).value;
}

static void read_owner(struct track *track, enum pf_owner owner, struct cursor message)
{
    enum { PID = 1, TID = 2 };
    track->owner = (uint8_t)owner;
    track->is_task_own = true;
    track->pid = (uint32_t)proto_find(message, PID).value;
    track->tid = (uint32_t)proto_find(message, TID).value;
}

bool pf_read_track_descriptor(struct pf_trace *trace, struct pf_sequence *sequence,
                              struct cursor message)
{
    struct proto_field fields[ATRACE_NAME + 1];
    if (!proto_read_fields(message, fields, COUNT_OF(fields)) || !fields[UUID].number ||
        !proto_is_whole(proto_message(&fields[THREAD])) ||
        !proto_is_whole(proto_message(&fields[PROCESS])))
        return false;
    uint32_t parent =
        fields[PARENT_UUID].value ? pf_track(trace, fields[PARENT_UUID].value) : NO_ID;
    uint32_t number = pf_track(trace, fields[UUID].value);
    struct track *track = &trace->tracks->all.items[number];
    if (parent != NO_ID)
        track->parent = parent;
    const struct proto_field *name = &fields[fields[NAME].bytes          ? NAME
                                             : fields[STATIC_NAME].bytes ? STATIC_NAME
                                                                         : ATRACE_NAME];
    if (name->bytes)
        track->name = pf_field_text_id(trace, name);
    if (fields[THREAD].bytes) {
        read_owner(track, PF_THREAD, proto_message(&fields[THREAD]));
        if (sequence->is_valid)
            pf_set_sequence_thread(sequence, proto_message(&fields[THREAD]));
    } else if (fields[PROCESS].bytes) {
        read_owner(track, PF_PROCESS, proto_message(&fields[PROCESS]));
    } else if (fields[COUNTER].bytes) {
        read_counter(trace, track, proto_message(&fields[COUNTER]));
    }
    return true;
}

/* The nearest that has an owner, or else one that has none. */
static const struct track *owned_ancestor(const struct pf_tracks *tracks, const struct track *track)
{
    for (size_t i = 0; i < MOST_ANCESTORS && !track->owner && track->parent != NO_ID; i++)
        track = &tracks->all.items[track->parent];
    return track;
}

bool pf_track_pid(struct pf_trace *trace, uint32_t number, uint32_t *pid)
{
    const struct track *track = owned_ancestor(trace->tracks, &trace->tracks->all.items[number]);
    if (track->owner)
        *pid = track->pid;
    return track->owner;
}

struct value pf_counter_value(struct pf_trace *trace, const struct pf_sequence *sequence,
                              uint32_t track, struct value value)
{
    struct counter *counter = trace->tracks->all.items[track].counter;
    if (!counter || (counter->multiplier <= 1 && !counter->is_incremental))
        return value;
    double real = value.is_real ? value.real : (double)value.number;
    if (counter->multiplier > 1)
        real *= (double)counter->multiplier;
    if (counter->is_incremental) {
        real = counter->sum =
            (counter->generation == sequence->generation ? counter->sum : 0) + real;
        counter->generation = sequence->generation;
    }
    return real_value(real);
}

static void make_lane(struct pf_trace *trace, struct track *track, uint32_t name, size_t depth)
{
    struct pf_tracks *tracks = trace->tracks;
    struct track *parent =
        track->parent == NO_ID || track->owner ? NULL : &tracks->all.items[track->parent];
    track->is_resolving = true;
    if (parent && parent->lane_id == NO_ID && !parent->is_resolving && depth < MOST_ANCESTORS)
        make_lane(trace, parent, NO_ID, depth + 1);

    const struct track *owned = owned_ancestor(tracks, track);
    struct lane_row lane = {
        .kind = track->counter ? "counter" : "slice",
        .name = pf_text_of(trace, track->name != NO_ID || track->is_task_own ? track->name : name),
        .unit = track->counter ? track->counter->unit : NULL,
        .has_parent = parent && parent->lane_id != NO_ID,
        .parent_id = parent ? parent->lane_id : NO_ID};
    lane.thread_id = owned->owner == PF_THREAD ? pf_thread(trace, owned->pid, owned->tid) : NO_ID;
    lane.process_id = owned->owner ? pf_process(trace, owned->pid) : NO_ID;
    pf_expand(trace, lane.name ? strlen(lane.name) : 0);
    if (!track->is_task_own || track->counter) {
        track->lane_id = timeline_add_lane(trace->catalog, lane);
        return;
    }
    uint32_t task_id = track->owner == PF_THREAD ? lane.thread_id : lane.process_id;
    bool added;
    union map_value *id = map_insert(&tracks->task_lanes, map_pair(track->owner, task_id), &added);
    if (added)
        id->number = timeline_add_lane(trace->catalog, lane);
    track->lane_id = (uint32_t)id->number;
}

uint32_t pf_track_lane(struct pf_trace *trace, uint32_t number, bool is_counter, uint32_t name)
{
    struct track *track = &trace->tracks->all.items[number];
    if (is_counter != (track->counter != NULL))
        return NO_ID;
    if (track->lane_id == NO_ID)
        make_lane(trace, track, name, 0);
    return track->lane_id;
}

void pf_add_described_track(struct pf_trace *trace, struct cursor descriptor)
{
    uint32_t number = pf_track(trace, proto_find(descriptor, UUID).value);
    struct track *track = &trace->tracks->all.items[number];
    if (track->lane_id == NO_ID)
        make_lane(trace, track, NO_ID, 0);
    struct proto_field thread = proto_find(descriptor, THREAD);
    struct proto_field process = proto_find(descriptor, PROCESS);
    if (thread.bytes)
        pf_read_thread_descriptor(trace, proto_message(&thread));
    else if (process.bytes)
        pf_read_process_descriptor(trace, proto_message(&process));
}
