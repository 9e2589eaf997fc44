#include "import/perfetto/tasks.h"

enum { KTHREADD_PID = 2 };

struct pf_tasks {
    struct map processes, threads; /* rows, by pid and by pid and tid */
    struct map pid_by_tid;
    struct arena arena;
};

struct pf_tasks *pf_tasks_new(void)
{
    return NEW(struct pf_tasks);
}

void pf_tasks_free(struct pf_tasks *tasks)
{
    map_free(&tasks->processes);
    map_free(&tasks->threads);
    map_free(&tasks->pid_by_tid);
    arena_free(&tasks->arena);
    free(tasks);
}

static struct thread_row *thread_for(struct pf_trace *trace, uint32_t pid, uint32_t tid);

static struct process_row *process_for(struct pf_trace *trace, uint32_t pid)
{
    struct process_row *process = map_pointer(&trace->tasks->processes, pid);
    if (process)
        return process;
    process = arena_alloc(&trace->tasks->arena, sizeof *process);
    *process = untimed_process(pid, NULL);
    process->id = pid ? NO_ID : CATALOG_NOBODY;
    map_insert(&trace->tasks->processes, pid, NULL)->pointer = process;
    if (pid)
        catalog_put_process(trace->catalog, process);
    thread_for(trace, pid, pid);
    return process;
}

/* A thread is numbered before its process's main thread, if it is mentioned first. */
static struct thread_row *thread_for(struct pf_trace *trace, uint32_t pid, uint32_t tid)
{
    struct thread_row *thread = map_pointer(&trace->tasks->threads, map_pair(pid, tid));
    if (thread)
        return thread;
    thread = arena_alloc(&trace->tasks->arena, sizeof *thread);
    *thread = (struct thread_row){.id = pid || tid ? NO_ID : CATALOG_NOBODY,
                                  .tid = tid,
                                  .start_ts = NO_NUMBER,
                                  .end_ts = NO_NUMBER};
    map_insert(&trace->tasks->threads, map_pair(pid, tid), NULL)->pointer = thread;
    map_insert(&trace->tasks->pid_by_tid, tid, NULL)->number = pid;
    if (pid || tid)
        catalog_put_thread(trace->catalog, thread);
    thread->process_id = process_for(trace, pid)->id;
    return thread;
}

uint32_t pf_process(struct pf_trace *trace, uint32_t pid)
{
    return process_for(trace, pid)->id;
}

uint32_t pf_thread(struct pf_trace *trace, uint32_t pid, uint32_t tid)
{
    return thread_for(trace, pid, tid)->id;
}

uint32_t pf_pid_of_thread(struct pf_trace *trace, uint32_t tid)
{
    const union map_value *pid = map_find(&trace->tasks->pid_by_tid, tid);
    return pid ? (uint32_t)pid->number : tid;
}

int64_t pf_process_uid(struct pf_trace *trace, uint32_t pid)
{
    const struct process_row *process = map_pointer(&trace->tasks->processes, pid);
    return process ? process->uid : NO_NUMBER;
}

struct command_line {
    const char *first, *whole; /* NULL if it has no words */
};

static struct command_line read_command_line(struct pf_trace *trace, struct cursor message,
                                             uint32_t number)
{
    struct command_line line = {0};
    AUTO_VECTOR struct proto_writer whole = {0};
    PROTO_EACH (field, &message) {
        if (field.number != number || !field.bytes)
            continue;
        if (line.first)
            vector_append(&whole, " ", 1);
        else
            line.first = pf_text(trace, &field);
        vector_append(&whole, field.bytes, field.size);
    }
    if (line.first)
        line.whole = pf_text_of(trace, pf_text_id(trace, whole.items, whole.count));
    return line;
}

static uint32_t id_in(struct cursor message, uint32_t number)
{
    return (uint32_t)proto_find(message, number).value;
}

static void read_tree_process(struct pf_trace *trace, struct cursor message)
{
    enum { PID = 1, PARENT_PID = 2, COMMAND_LINE = 3, UID = 5 };
    uint32_t pid = id_in(message, PID), parent_pid = id_in(message, PARENT_PID);
    struct command_line line = read_command_line(trace, message, COMMAND_LINE);
    struct process_row *parent = process_for(trace, parent_pid);
    if (parent_pid == KTHREADD_PID) {
        parent->name = "kthreadd";
        thread_for(trace, KTHREADD_PID, pid);
        return;
    }
    struct process_row *process = process_for(trace, pid);
    process->parent_id = parent == process ? NO_ID : parent->id;
    process->name = line.first;
    process->cmdline = line.whole ? line.whole : "";
    struct proto_field uid = proto_find(message, UID);
    if (uid.number)
        process->uid = (uint32_t)uid.value;
}

static void read_thread(struct pf_trace *trace, struct cursor message, uint32_t pid_number,
                        uint32_t tid_number, uint32_t name_number)
{
    struct thread_row *thread =
        thread_for(trace, id_in(message, pid_number), id_in(message, tid_number));
    struct proto_field name = proto_find(message, name_number);
    if (name.size > 0)
        thread->name = pf_text(trace, &name);
}

bool pf_read_process_tree(struct pf_trace *trace, struct cursor message)
{
    enum { PROCESSES = 1, THREADS = 2 };
    enum { TID = 1, NAME = 2, PID = 3 };
    struct cursor again = message;
    PROTO_EACH (field, &message) {
        if (field.number <= THREADS && !proto_is_whole(proto_message(&field)))
            return false;
        if (field.number == PROCESSES)
            read_tree_process(trace, proto_message(&field));
    }
    PROTO_EACH (field, &again) {
        if (field.number == THREADS)
            read_thread(trace, proto_message(&field), PID, TID, NAME);
    }
    return !message.failed;
}

bool pf_read_process_descriptor(struct pf_trace *trace, struct cursor message)
{
    enum { PID = 1, COMMAND_LINE = 2, NAME = 6 };
    if (!proto_is_whole(message))
        return false;
    struct process_row *process = process_for(trace, id_in(message, PID));
    struct command_line line = read_command_line(trace, message, COMMAND_LINE);
    struct proto_field name = proto_find(message, NAME);
    /* The kernel's account, in a process tree, is the better one. */
    if (!process->name)
        process->name = name.size > 0 ? pf_text(trace, &name) : line.first;
    if (!process->cmdline)
        process->cmdline = line.whole;
    return true;
}

bool pf_read_thread_descriptor(struct pf_trace *trace, struct cursor message)
{
    enum { PID = 1, TID = 2, NAME = 5 };
    if (!proto_is_whole(message))
        return false;
    read_thread(trace, message, PID, TID, NAME);
    return true;
}

void pf_write_tasks(struct pf_trace *trace)
{
    MAP_EACH (entry, &trace->tasks->processes) {
        if (entry->key)
            catalog_put_process(trace->catalog, entry->value.pointer);
    }
    MAP_EACH (entry, &trace->tasks->threads) {
        if (entry->key)
            catalog_put_thread(trace->catalog, entry->value.pointer);
    }
}
