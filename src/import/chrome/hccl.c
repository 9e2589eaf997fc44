/* Ascend's collectives and their steps. A group has a thread for the former, and the threads that
 * follow it, its planes, have the latter. Only their times tie the two together. */
#include "base/text.h"
#include "import/chrome/reader.h"
#include "import/devices/data_types.h"

struct known_collective {
    int64_t pid, tid, ts;
    int64_t number;
};

struct hccl {
    VECTOR(struct known_collective) collectives;
    bool is_sorted;
};

void hccl_free(struct hccl *hccl)
{
    if (hccl)
        vector_free(&hccl->collectives);
    free(hccl);
}

/* "hcom_allReduce__586_0_1" is the operation "hcom_allReduce_" in a group whose name ends in 586.
 */
static void read_name(struct chrome_reader *reader, char *name, struct collective *collective)
{
    char *group = strstr(name, "__");
    if (group) {
        group[1] = '\0';
        group += strlen("__");
        group[strcspn(group, "_")] = '\0';
    }
    collective->operation = trace_text(reader->trace, name);
    collective->group = trace_text(reader->trace, group);
}

/* "Group NAME Communication", where older files have a number that is the rank's own. */
static int64_t group_in_thread_name(struct chrome_reader *reader, const char *name)
{
    enum { MOST_DIGITS_OF_INDEX = 3 };
    const char *end = name ? strstr(name, " Communication") : NULL;
    if (!end || !starts_with(name, "Group "))
        return NO_NUMBER;
    name += strlen("Group ");
    if (end - name <= MOST_DIGITS_OF_INDEX)
        return NO_NUMBER;
    AUTO_FREE char *group = mem_printf("%.*s", (int)(end - name), name);
    return trace_text(reader->trace, group);
}

static struct device_work work_of(struct chrome_reader *reader, struct event *event, int64_t track,
                                  enum work_form form)
{
    struct device_work work = device_work_new(track, form, WORK_COMMUNICATION);
    work.ts = event->ts;
    work.dur = event->dur;
    work.name = reader_text(reader, event->name);
    work.correlation = event_take_id(event, ARG_CORRELATION);
    work.graph = event_take_id(event, ARG_GRAPH);
    work.task_type = reader_text(reader, event_take(event, ARG_TASK_TYPE));
    return work;
}

void hccl_add_collective(struct chrome_reader *reader, struct event *event, int64_t track)
{
    if (!reader->hccl)
        reader->hccl = NEW(struct hccl);
    const struct place *place = event_place(reader, event);
    const struct json_node *type = event_take(event, ARG_DATA_TYPE);
    struct collective collective = collective_new();
    collective.number = (int64_t)reader->hccl->collectives.count;
    vector_push(&reader->hccl->collectives, {place->pid, place->tid, event->ts, collective.number});
    reader->hccl->is_sorted = false;
    if (event->name)
        read_name(reader, reader_string(reader, event->name), &collective);
    collective.group = number_or(group_in_thread_name(reader, place->name), collective.group);
    collective.input_count = event_take_id(event, ARG_INPUT_COUNT);
    collective.data_type = reader_text(reader, type);
    collective.algorithm = reader_text(reader, event_take(event, ARG_ALGORITHM));
    trace_collective(reader->trace, &collective);

    struct device_work work = work_of(reader, event, track, FORM_COLLECTIVE);
    work.op_type = collective.operation;
    work.bytes = data_type_bytes(reader_string(reader, type), collective.input_count);
    labels_add_useful(reader, event);
    trace_add_work(reader->trace, &work);
}

static int compare_collectives(const void *left, const void *right)
{
    const struct known_collective *a = left, *b = right;
    if (a->pid != b->pid)
        return COMPARE(a->pid, b->pid);
    return a->tid != b->tid ? COMPARE(a->tid, b->tid) : COMPARE(a->ts, b->ts);
}

/* The last of the process that is not after the key. */
static const struct known_collective *last_up_to(const struct hccl *hccl,
                                                 struct known_collective key)
{
    const struct known_collective *all = hccl->collectives.items;
    size_t low = BISECT(i, 0, hccl->collectives.count, compare_collectives(&all[i], &key) <= 0);
    return low > 0 && all[low - 1].pid == key.pid ? &all[low - 1] : NULL;
}

static int64_t collective_around(struct hccl *hccl, const struct place *plane, int64_t ts)
{
    if (!hccl)
        return NO_NUMBER;
    if (!hccl->is_sorted)
        vector_sort(&hccl->collectives, compare_collectives);
    hccl->is_sorted = true;
    const struct known_collective *group =
        last_up_to(hccl, (struct known_collective){plane->pid, plane->tid, INT64_MAX, 0});
    const struct known_collective *found =
        group ? last_up_to(hccl, (struct known_collective){plane->pid, group->tid, ts, 0}) : NULL;
    return found && found->tid == group->tid ? found->number : NO_NUMBER;
}

void hccl_add_transfer(struct chrome_reader *reader, struct event *event, int64_t track)
{
    const struct place *place = event_place(reader, event);
    struct transfer transfer = transfer_new();
    transfer.collective_number = collective_around(reader->hccl, place, event->ts);
    transfer.is_wait = json_node_is(event->name, "Notify_Wait");
    if (place->name)
        transfer.plane = strtoll(place->name + strlen("Plane"), NULL, 10);
    transfer.from_rank = event_take_id(event, ARG_FROM_RANK);
    transfer.to_rank = event_take_id(event, ARG_TO_RANK);
    transfer.transport = reader_text(reader, event_take(event, ARG_TRANSPORT));
    transfer.link = reader_text(reader, event_take(event, ARG_LINK));
    trace_transfer(reader->trace, &transfer);

    struct device_work work = work_of(reader, event, track, FORM_TRANSFER);
    work.bytes = event_take_id(event, ARG_BYTES);
    event_take(event, ARG_TASK_ID);
    event_take(event, ARG_SUBTASK_ID);
    labels_add_useful(reader, event);
    trace_add_work(reader->trace, &work);
}
