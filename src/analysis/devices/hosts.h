/* What each thread of the hosts was doing at any time. */
#pragma once

#include "analysis/devices/job.h"
#include "derive/runtime_calls.h"

/* Each is a name of the job, or NO_NAME. It has no padding. */
struct doing {
    uint32_t marker;        /* the innermost outside operators */
    uint32_t function;      /* Python's innermost or what was sampled, if no operator is running */
    uint32_t operator_name; /* the outermost */
    uint32_t call;          /* of the runtime; inside an operator, only a long or blocking one */
    uint32_t synchronises;
};

/* The number of the doing that has no names. */
enum { DOING_NOTHING };

/* A doing from this time on. */
struct host_stretch {
    int64_t start;
    uint32_t doing;
};

/* A call that may have waited for the device. */
struct blocked_call {
    int64_t start, end;
    uint32_t doing;
};

struct open_doing {
    int64_t end;
    uint32_t doing;
};

/* A CPU sample, which ends where it starts, or a wait. */
struct sighting {
    int64_t start, end;
    uint32_t callsite;
};

typedef VECTOR(struct sighting) sightings;

struct thread_doings {
    VECTOR(struct host_stretch) stretches;
    VECTOR(struct blocked_call) blocked;
    sightings samples, waits;
    VECTOR(struct open_doing) open; /* the calls that are yet to be closed */
};

/* A launch or an operator. */
struct host_span {
    struct thread_doings *thread; /* NULL if there is no such span */
    int64_t id, start, end;
    uint32_t name;
};

/* All zeroes is an empty one. */
struct hosts {
    struct interner doings;
    struct map thread_of_lane, thread_places; /* by the ids of lanes and of threads */
    VECTOR(struct thread_doings) threads;
    bool has_calls, has_python;
    /* While the calls are read. */
    sqlite3_stmt *calls, *find_span;
    int64_t last_read_id;
    struct runtime_call *runtime_calls; /* by name */
    struct host_span *recent;           /* by the last bits of the id */
    /* For sightings.h. */
    bool wants_whole_stacks, has_samples, has_waits;
    int64_t period_ns;
    struct map names_of_callsites;
};

/* Calls are read in step with the tasks, so that a task's launch is at hand and needs no search. */
MUST_CHECK struct error *hosts_open(const struct job *job, struct hosts *hosts);
/* Reads at least the calls that start before this span. */
MUST_CHECK struct error *hosts_read_until(const struct job *job, struct hosts *hosts,
                                          int64_t span_id);
/* `id` may be NO_NUMBER. */
MUST_CHECK struct error *hosts_find_span(const struct job *job, struct hosts *hosts, int64_t id,
                                         struct host_span *span);
void hosts_free(struct hosts *hosts);

uint32_t hosts_number(struct hosts *hosts, struct doing doing);
struct doing hosts_doing(const struct hosts *hosts, uint32_t number);

/* What it did at `ts`. Lowers `*until`, up to which the calls must have been read, to when that
 * changed. `thread` may be NULL. */
uint32_t thread_doing_at(struct thread_doings *thread, int64_t ts, int64_t *until);
/* The last that started by `ts`, or NULL. `thread` may be NULL. */
const struct blocked_call *thread_last_blocked(const struct thread_doings *thread, int64_t ts);

/* Such as "load_batch > aten::to > cudaMalloc", or "" for nothing. To be freed. */
char *doing_text(const struct job *job, struct doing doing);
