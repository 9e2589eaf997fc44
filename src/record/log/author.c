#include "record/log/author.h"

#include "record/link/outer_pid.h"

struct log_author author_of(const struct roster *roster, const struct event_log *log)
{
    pid_t pid = roster_outer_task(roster, log->task).pid;
    return (struct log_author){.pid = pid,
                               .process = census_process(tracker_census(roster->tracker), pid)};
}

void author_free(struct log_author *author)
{
    vector_free(&author->last_stack);
}

void author_change_thread(struct log_author *author, const struct roster *roster,
                          const struct event_log *log, int32_t tid)
{
    struct wire_task task = {log->task.pid_space, log->task.pid, tid};
    author->tid = roster_outer_task(roster, task).tid;
    author->thread = NULL;
}

struct thread *author_thread(struct log_author *author, const struct census *census)
{
    if (!author->thread || author->threads_ended != census->threads_ended) {
        author->thread = census_thread(census, (struct task_id){author->pid, author->tid});
        author->threads_ended = census->threads_ended;
    }
    return author->thread;
}

bool author_edit_stack(struct log_author *author, const struct wire_log_event *edit,
                       const void *tail)
{
    if (edit->kept > author->last_stack.count || edit->added > WIRE_LOG_DEEPEST - edit->kept ||
        wire_log_tail_for(edit->added * sizeof(uint64_t)) != edit->tail) {
        author->last_stack.count = 0;
        return false;
    }
    author->last_stack.count = edit->kept;
    vector_append(&author->last_stack, tail, edit->added);
    return true;
}

bool author_resolve_stack(struct log_author *author, struct tracker *tracker,
                          const struct wire_log_event *event, int64_t time, uint32_t *callsite_id)
{
    if (event->stack >= WIRE_LOG_STACKS || event->end < UNWIND_COMPLETE || event->end > UNWIND_LOOP)
        return false;
    uint64_t walked[WIRE_LOG_DEEPEST];
    size_t depth = author->last_stack.count;
    for (size_t i = 0; i < depth; i++)
        walked[i] = author->last_stack.items[depth - 1 - i];
    struct raw_stack stack = {.walked = walked, .walked_count = depth, .walked_end = event->end};
    struct thread *thread = author_thread(author, tracker_census(tracker));
    *callsite_id =
        tracker_resolve(tracker, thread ? thread : author->process->threads, time, &stack)
            .callsite_id;
    return true;
}

/* A process tells of its end while its other threads still run. */
bool author_is_gone(const struct log_author *author, const struct event_log *log)
{
    if (author && (author->process || author->was_replaced))
        return author->was_replaced;
    pid_t pid = author ? author->pid : log->task.pid_space ? 0 : log->task.pid;
    if (pid <= 0)
        return author && !outer_pid(log->task);
    return process_is_gone(pid);
}
