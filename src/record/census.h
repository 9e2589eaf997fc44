/* The recorded processes and threads that are alive, and their rows. */
#pragma once

#include "base/procfs.h"
#include "record/part.h"
#include "record/python/account.h"
#include "stacks/resolver.h"

struct task_id {
    pid_t pid, tid;
};

struct process {
    struct process_row row;
    char *name, *cmdline;
    struct space *space;
    bool needs_mappings;      /* tare has not seen all of them being made */
    int64_t mappings_read_at; /* for a look at a blocked thread */
    bool seemed_gone;
    struct python_process python;
    struct thread *threads;
    int64_t system_ns_seen;
};

struct thread {
    struct thread_row row;
    char name[TASK_NAME_SIZE];
    struct process *process;
    struct thread *previous, *next;
    int64_t known_since;
    struct stack_memo stack_memo;
    int64_t system_ns_seen;
    bool samples_itself;   /* for the sake of its Python frames, though perf events run */
    bool is_ending;        /* its agent has said so */
    struct watch *watch;   /* with --off-cpu */
    pid_t sampled_through; /* the attached thread whose events serve it; 0 until one has */
};

static inline bool thread_is_alone(const struct thread *thread)
{
    return !thread->previous && !thread->next;
}

struct census {
    struct catalog *catalog;
    struct parts parts;
    bool reports_switches; /* the sampler tells the parts of each */
    bool meets_strangers;  /* it samples whatever runs on a CPU, so tasks come unannounced */
    bool is_paused;
    struct python_account python;
    struct module_set modules;
    struct map processes, threads; /* by pid and by tid */
    int64_t last_exec_at;
    uint64_t threads_ended;
    uint32_t last_ended_id;
};

void census_free(struct census *census);

struct process *census_process(const struct census *census, pid_t pid);
/* NULL unless that thread is alive in that process. */
struct thread *census_thread(const struct census *census, struct task_id task);

/* Adds a thread, and its process if that is new. It takes after `creator`, which may be NULL.
 * `born` is NO_NUMBER if that was before tare looked. */
struct thread *census_add(struct census *census, int64_t now, int64_t born, struct task_id task,
                          const struct thread *creator) __attribute__((returns_nonnull));

void census_name_thread(struct census *census, struct thread *thread, const char *name);
/* Takes the process's command line and owner from /proc, if it is still there. */
void census_describe_process(struct census *census, struct process *process, const char *name);
/* Forgets its mappings. */
void census_replace_image(struct census *census, struct process *process);

/* A process ends with its last thread. */
void census_end_thread(struct census *census, int64_t time, struct thread *thread);
void census_end_process(struct census *census, int64_t time, struct process *process);

/* Gives the live tasks their rows in the next profile. */
void census_turn(struct census *census, struct turn *turn);

typedef VECTOR(struct process *) process_list;

/* Parents come before their children. The caller frees the vector. */
process_list census_list_processes(const struct census *census);
