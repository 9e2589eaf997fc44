/* Why devices were idle. Each nanosecond of each gap has one cause: see docs/accelerators.md. */
#pragma once

#include "analysis/devices/hosts.h"

enum idle_cause {
    IDLE_HOST_LATE,
    IDLE_SYNCHRONISATION,
    IDLE_LAUNCH,
    IDLE_DEPENDENCY,
    IDLE_UNKNOWN,
    IDLE_CAUSES,
};

extern const char *const idle_cause_names[IDLE_CAUSES];

/* It has no padding. */
struct idle_reason {
    uint32_t cause, doing;
    uint32_t awaited; /* of a dependency: the name of the task, or NO_NAME if it is not known */
};

struct idle_part {
    struct idle_reason reason;
    int64_t ns;
};

struct gap {
    const struct roster_device *device;
    int64_t step, start, end;
    int64_t next_span_id; /* of the task that ended it */
    uint32_t next_name;
    const struct idle_part *parts; /* they add up to it, and no two have the same reason */
    size_t part_count;
};

typedef void gap_visitor(void *context, const struct gap *gap);

/* Tells of each gap of the chosen devices and steps. It also reads the hosts. */
MUST_CHECK struct error *gaps_visit(struct job *job, struct hosts *hosts, bool tells_steps,
                                    gap_visitor *visit, void *context);

/* What the host was doing, or what was awaited, for people. To be freed. */
char *idle_reason_text(const struct job *job, const struct hosts *hosts, struct idle_reason reason);
