#include "import/pprof/labels.h"

#include "base/decimal.h"
#include "store/timeline.h"

#include <inttypes.h>

enum { MOST_LABELS = 256 };

typedef VECTOR(struct label) label_list;

bool pprof_labels_read(struct pprof_labels *labels, const struct proto_field *whole)
{
    struct proto_field fields[PPROF_LABEL_UNIT + 1];
    bool is_whole = proto_read_fields(proto_message(whole), fields, COUNT_OF(fields));
    vector_push(&labels->waiting,
                {fields[PPROF_LABEL_KEY].value, fields[PPROF_LABEL_TEXT].value,
                 fields[PPROF_LABEL_NUMBER].value, fields[PPROF_LABEL_UNIT].value});
    return is_whole && labels->waiting.count <= MOST_LABELS;
}

/* Datadog's profilers write "thread id" for "thread_id", and OpenTelemetry's "thread.id". */
static bool is_key(const char *given, const char *key)
{
    for (; *key; given++, key++) {
        if (*given != *key && !(*key == '_' && (*given == ' ' || *given == '.')))
            return false;
    }
    return !*given;
}

static const struct value *find(const label_list *list, const char *key)
{
    VECTOR_EACH (label, list) {
        if (is_key(label->key, key))
            return &label->value;
    }
    return NULL;
}

struct task {
    int64_t id;
    const char *name;
};

static struct task task_in(const label_list *list, const char *id_key, const char *name_key)
{
    const struct value *id = find(list, id_key), *name = find(list, name_key);
    struct task task = {.name = name ? name->text : NULL};
    if (id && id->text)
        decimal_signed(id->text, 0, &task.id);
    else if (id)
        task.id = id->number;
    task.id = GREATEST(task.id, 0);
    return task;
}

/* Where the id of the task's row is kept, which is NO_ID at first. A process has no owner. */
static uint32_t *row_of(struct pprof_labels *labels, uint32_t owner, struct task task)
{
    AUTO_FREE char *key =
        mem_printf("%u %" PRId64 " %s", owner, task.id, task.name ? task.name : "");
    bool is_new;
    uint32_t place = intern_text(&labels->task_keys, key, &is_new);
    if (is_new)
        vector_push(&labels->task_ids, NO_ID);
    return &labels->task_ids.items[place];
}

static uint32_t process_of(struct pprof_labels *labels, struct task task)
{
    if (!task.id && !task.name)
        return CATALOG_NOBODY;
    uint32_t *id = row_of(labels, NO_ID, task);
    if (*id == NO_ID) {
        struct process_row row = untimed_process(task.id, task.name);
        catalog_put_process(labels->catalog, &row);
        *id = row.id;
    }
    return *id;
}

static uint32_t thread_of(struct pprof_labels *labels, const label_list *list)
{
    uint32_t process = process_of(labels, task_in(list, PPROF_PROCESS_ID, PPROF_PROCESS_NAME));
    struct task task = task_in(list, PPROF_THREAD_ID, PPROF_THREAD_NAME);
    if (process == CATALOG_NOBODY && !task.id && !task.name)
        return CATALOG_NOBODY;
    uint32_t *id = row_of(labels, process, task);
    if (*id == NO_ID) {
        struct thread_row row = untimed_thread(process, task.id, task.name);
        catalog_put_thread(labels->catalog, &row);
        *id = row.id;
    }
    return *id;
}

static void note_unit(struct pprof_labels *labels, const char *key, const char *unit)
{
    bool is_new = false;
    if (*unit)
        intern_text(&labels->unit_keys, key, &is_new);
    if (is_new) {
        AUTO_FREE char *name = mem_printf(PPROF_UNIT_OF "%s", key);
        catalog_text(labels->catalog, name, unit);
    }
}

/* The keys of a set must differ, so a second value of "key" goes under "key[1]". */
static const char *free_key(struct interner *taken, const char *key)
{
    bool is_new;
    uint32_t id = intern_text(taken, key, &is_new);
    for (size_t number = 1; !is_new; number++) {
        AUTO_FREE char *numbered = mem_printf("%s[%zu]", key, number);
        id = intern_text(taken, numbered, &is_new);
    }
    return interned_text(taken, id);
}

static struct pprof_label_set add_set(struct pprof_labels *labels)
{
    struct pprof_message *message = labels->message;
    AUTO(interner_free) struct interner keys = {0};
    AUTO_VECTOR label_list list = {0};
    VECTOR_EACH (label, &labels->waiting) {
        const char *key = pprof_text(message, label->key);
        if (!*key)
            continue;
        note_unit(labels, key, pprof_text(message, label->unit));
        struct value value = label->text ? text_value(pprof_text(message, label->text))
                                         : number_value((int64_t)label->number);
        vector_push(&list, {free_key(&keys, key), value});
    }
    uint32_t id = list.count ? timeline_add_labels(labels->catalog, list.items, list.count) : NO_ID;
    return (struct pprof_label_set){id, thread_of(labels, &list)};
}

void pprof_labels_attach(struct pprof_labels *labels, struct sample_row *sample)
{
    if (labels->waiting.count == 0)
        return;
    bool is_new;
    size_t size = labels->waiting.count * sizeof *labels->waiting.items;
    uint32_t place = intern_bytes(&labels->set_keys, labels->waiting.items, size, &is_new);
    if (is_new)
        vector_push(&labels->sets, add_set(labels));
    sample->label_set_id = labels->sets.items[place].id;
    sample->has_labels = sample->label_set_id != NO_ID;
    sample->thread_id = labels->sets.items[place].thread_id;
}

void pprof_labels_free(struct pprof_labels *labels)
{
    vector_free(&labels->waiting);
    interner_free(&labels->set_keys);
    interner_free(&labels->task_keys);
    interner_free(&labels->unit_keys);
    vector_free(&labels->sets);
    vector_free(&labels->task_ids);
}
