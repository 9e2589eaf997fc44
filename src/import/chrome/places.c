/* The processes and threads of events, and the events that name them. */
#include "base/text.h"
#include "import/chrome/reader.h"

/* For pids and tids that are words. Linux has none so high. */
enum { FIRST_MADE_UP_ID = 1 << 30 };

static int64_t id_of(struct chrome_reader *reader, const struct json_node *node, bool *is_word)
{
    int64_t id = node ? node_number(node) : 0;
    *is_word = id == NO_NUMBER;
    if (!*is_word)
        return id;
    bool is_new;
    union map_value *made_up = map_insert(&reader->made_up_ids, node_hash(node, 0), &is_new);
    if (is_new)
        made_up->number = FIRST_MADE_UP_ID + (int64_t)reader->made_up_ids.count;
    return made_up->number;
}

static struct process *process_of(struct chrome_reader *reader, int64_t pid,
                                  const struct json_node *word)
{
    union map_value *known = map_insert(&reader->processes, (uint64_t)pid, NULL);
    if (!known->pointer) {
        struct process *process = arena_alloc(&reader->arena, sizeof *process);
        process->device = NO_NUMBER;
        known->pointer = process;
        if (word)
            trace_name_process(reader->trace, pid, reader_string(reader, word));
    }
    return known->pointer;
}

static void name_place(struct chrome_reader *reader, struct place *place, const char *name)
{
    if (place->name && strcmp(place->name, name) == 0)
        return;
    place->name = arena_strdup(&reader->arena, name);
    trace_name_track(reader->trace, place->thread, name);
}

struct place *event_place(struct chrome_reader *reader, const struct event *event)
{
    bool is_pid_word, is_tid_word;
    int64_t pid = id_of(reader, event->pid, &is_pid_word);
    int64_t tid = id_of(reader, event->tid, &is_tid_word);
    struct place *place = reader->last_place;
    if (place && place->pid == pid && place->tid == tid)
        return place;
    int64_t thread = trace_thread(reader->trace, pid, tid);
    union map_value *known = map_insert(&reader->places, (uint64_t)thread, NULL);
    if (!known->pointer) {
        known->pointer = place = arena_alloc(&reader->arena, sizeof *place);
        *place = (struct place){.pid = pid, .tid = tid, .thread = thread};
        place->process = process_of(reader, pid, is_pid_word ? event->pid : NULL);
        if (is_tid_word)
            name_place(reader, place, reader_string(reader, event->tid));
    }
    return reader->last_place = known->pointer;
}

static enum process_kind kind_of_name(const char *name)
{
    if (strcmp(name, "CANN") == 0)
        return PROCESS_CANN;
    if (strcmp(name, "Ascend Hardware") == 0)
        return PROCESS_HARDWARE;
    if (strcmp(name, "HCCL") == 0 || strcmp(name, "Communication") == 0)
        return PROCESS_COMMUNICATION;
    return strcmp(name, "Overlap Analysis") == 0 ? PROCESS_OVERLAP : PROCESS_OTHER;
}

static void name_process(struct chrome_reader *reader, const struct place *place, const char *name)
{
    enum process_kind kind = place->process->kind = kind_of_name(name);
    trace_name_process(reader->trace, place->pid, name);
    reader->is_ascend |= kind == PROCESS_CANN || kind == PROCESS_HARDWARE;
    if (kind == PROCESS_CANN)
        reader->cann_pid = place->pid;
}

/* "NPU 3" */
static void label_process(struct process *process, const char *label)
{
    char *end;
    const char *digits = starts_with(label, "NPU ") ? label + strlen("NPU ") : "";
    long device = strtol(digits, &end, 10);
    if (end > digits && device >= 0)
        process->device = device;
}

void places_add_metadata(struct chrome_reader *reader, const struct event *event)
{
    struct place *place = event_place(reader, event);
    const struct json_node *name = json_member(event->args, "name");
    const struct json_node *labels = json_member(event->args, "labels");
    if (name && json_node_is(event->name, "process_name"))
        name_process(reader, place, reader_string(reader, name));
    else if (name && json_node_is(event->name, "thread_name"))
        name_place(reader, place, reader_string(reader, name));
    else if (labels && json_node_is(event->name, "process_labels"))
        label_process(place->process, reader_string(reader, labels));
}
