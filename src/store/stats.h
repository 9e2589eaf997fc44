/* The rows of the `stats` table. Every source has all of them. */
#pragma once

enum stat_id {
    STAT_LOST_EVENTS,     /* records dropped because a ring was full */
    STAT_CUT_STACKS,      /* samples whose stack does not reach the thread's entry */
    STAT_JOINED_STACKS,   /* samples whose outer frames were read after the sample was taken */
    STAT_SKIPPED_RECORDS, /* records that were malformed or of an unknown kind */
    STAT_OVERHEAD_NS,     /* estimated time that recording took from the program */
    STAT_THINNED_SAMPLES, /* passed over to keep up; the samples kept carry their weight */
    STAT_THROTTLES,       /* times that the kernel paused an event for firing too often */
    STAT_TIMER_OVERRUNS,  /* timer samples that repeat a stack, for periods that ran out at once */
    STAT_DEDUCED_SAMPLES, /* [kernel] samples worked out from the kernel's account of system time */
    STAT_UNREAD_PYTHON,   /* CPU samples in a Python interpreter that lack its frames */
    STAT_BAD_BINARIES,    /* sampled binaries that were gone, unreadable or corrupt */
    STAT_USER_NS, /* CPU time of the program while it was recorded, by the kernel's account */
    STAT_SYSTEM_NS,
    STAT_RECORDER_CPU_NS, /* CPU time of tare's own process */
    /* Spans, marks and values that the stage timers dropped. A profile's lost_events has them too,
     * but those of a catalog and of a snapshot have not. */
    STAT_LOST_SPANS,
    STAT_UNKNOWN_FREES,  /* frees, under --heap=all, of blocks that were not seen being allocated */
    STAT_UNKNOWN_FIELDS, /* fields of an imported file that tare does not read */
    STAT_DISCARDED_EVENTS, /* drained and thrown away, with --mode buffer */
    STAT_COMMAND_NS,       /* from the launch of the command to its exit */
    STAT_TIMERS_NS, /* what the calls of tare.h cost the program with or without a recorder */
    /* See overhead.h. */
    STAT_TAKEN_SAMPLES,
    STAT_SWITCHES,
    STAT_TASKS,
    STAT_OS_CALLS,
    STAT_HEAP_CALLS,
    STAT_MARKERS,
    STAT_DEVICE_EVENTS,
    STAT_BREAKPOINTS,
    STAT_OVERHEAD_SAMPLES_NS,
    STAT_OVERHEAD_SWITCHES_NS,
    STAT_OVERHEAD_TASKS_NS,
    STAT_OVERHEAD_OS_CALLS_NS,
    STAT_OVERHEAD_HEAP_CALLS_NS,
    STAT_OVERHEAD_MARKERS_NS,
    STAT_OVERHEAD_DEVICE_EVENTS_NS,
    STAT_OVERHEAD_BREAKPOINTS_NS,
    STAT_OVERHEAD_CROWDING_NS,
    /* Of the device events of a recording. */
    STAT_RUNTIME_CALLS,
    STAT_KERNELS,
    STAT_DEVICE_COPIES,
    STAT_DEVICE_ALLOCATIONS,
    STAT_DEVICE_MARKERS,
    STAT_REGIONS,
    STAT_COUNT,
};

const char *stat_name(enum stat_id id);
