/* Opening events on a process that is already running. */
#pragma once

#include "record/perf/event_set.h"
#include "record/tracker.h"

typedef VECTOR(struct task_id) task_list;

/* The threads of a process and of its descendants, parents first. The caller frees the vector. */
task_list attach_list_tasks(pid_t root);

/* Attaches to all of those, and to those that start meanwhile, and makes them known. */
MUST_CHECK struct error *attach_all(struct event_set *set, const ring_list *rings, pid_t root,
                                    struct tracker *tracker);
