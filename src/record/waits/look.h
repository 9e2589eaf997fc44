/* Looks at a thread through /proc, without stopping it. */
#pragma once

#include "record/tracker.h"
#include "record/waits/marks.h"
#include "record/waits/system_calls.h"

bool look_at_schedule(const struct thread *thread, struct schedule *schedule);

enum presence {
    PRESENCE_AWAKE, /* it has a CPU or wants one */
    PRESENCE_ASLEEP,
    PRESENCE_GONE,
};

enum presence look_at_presence(const struct thread *thread);

/* It holds only if the thread did not run between `began` and `ended`. */
struct look {
    int64_t began, ended;
    struct system_call call;
    enum wait_kind kind;
    uint8_t *stack;
    size_t stack_size;
    struct python_reading python;
};

enum look_result {
    LOOK_TAKEN,
    LOOK_MISSED, /* the thread is awake or gone */
    LOOK_REFUSED,
};

/* Copies at most `depth` bytes of stack. Free a look that was taken. */
enum look_result look_take(struct tracker *tracker, const struct thread *thread, size_t depth,
                           struct look *look);
void look_free(struct look *look);

/* `is_deeper` is set if the stack goes on beyond the copy. */
struct wait_site look_resolve(const struct look *look, struct tracker *tracker,
                              struct thread *thread, struct marks *marks, bool *is_deeper);
