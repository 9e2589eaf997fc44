/* The processes and threads that agents have told of. It keeps the tracker's view of them whole and
 * in order, though records may be lost and a killed process says nothing. */
#pragma once

#include "base/map.h"
#include "base/vector.h"
#include "record/timer/gaps.h"
#include "record/tracker.h"
#include "wire/records.h"

struct agent_thread {
    struct task_id id;
    VECTOR(uint64_t) stack; /* the last one, outermost first */
};

struct agent_process {
    struct wire_task task;
    pid_t pid;          /* for the tracker */
    struct map threads; /* by their tid on the wire */
    char name[WIRE_NAME_BYTES];
    /* An exec that has neither failed nor led to an agent yet. */
    char *next_program;
    enum wire_obstacle obstacle;
    int64_t exec_time;
    /* An ended process is kept until it is gone, so that late records do not revive it. */
    bool has_ended;
    int64_t gone_at; /* 0 until then */
};

/* Start it as all zeroes but for the tracker and the catalog of `gaps`. */
struct tasks {
    struct tracker *tracker;
    struct gaps gaps;
    struct map processes;
    int64_t now; /* of the last event; the caller moves it on */
    pid_t made_up_ids;
};

void tasks_free(struct tasks *tasks);

/* Each of these makes what it has not heard of, and gives NULL if the process has ended. */
struct agent_process *tasks_process(struct tasks *tasks, struct wire_task task);
struct agent_thread *tasks_thread(struct tasks *tasks, struct wire_task task);

bool tasks_know_process(const struct tasks *tasks, struct wire_task task);
void tasks_fork(struct tasks *tasks, struct wire_task task, struct wire_task parent);
void tasks_expect_program(struct tasks *tasks, struct wire_task task, struct wire_task parent,
                          const char *path, enum wire_obstacle obstacle);
void tasks_cancel_program(struct tasks *tasks, struct wire_task task);
void tasks_begin_program(struct tasks *tasks, struct wire_task task, struct wire_task parent,
                         const char *name);
void tasks_end_thread(struct tasks *tasks, struct wire_task task);
void tasks_end_process(struct tasks *tasks, struct wire_task task);

/* Notes which processes are gone by now. */
void tasks_poll(struct tasks *tasks, bool (*is_gone)(int32_t pid));
/* Once all records from before `horizon` are in: ends the processes that were gone by then, and
 * gives up on agents that cannot come. */
void tasks_settle(struct tasks *tasks, int64_t horizon);
