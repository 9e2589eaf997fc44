/* The totals of one process's stages and counters: a set of pages, in any order, that hold records.
 *
 * Records refer to each other by id, never by address, so pages mean the same wherever they are
 * mapped. A page has one writer at a time, which fills a record in before it raises `used`, and
 * afterwards changes only its atomic fields, each with one store. So the pages are whole at every
 * instant: they can be read while the program runs, and after it has been killed.
 *
 * Records start at multiples of 8 bytes, carry their size and grow at the end. A reader skips kinds
 * that it does not know. Times are ticks of the process's clock. No id is 0. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#define WIRE_TOTALS_MAGIC UINT64_C(0x736d757365726174) /* "taresums" */

enum { WIRE_TOTALS_VERSION = 1 }; /* changes when a field changes its meaning */

struct wire_page {
    uint64_t magic;
    uint32_t version;
    uint32_t header_size;
    uint32_t size;
    _Atomic uint32_t used; /* bytes of the header and of whole records */
};

/* How a process lists its pages, for itself and for a recorder that reads its memory. A note of
 * note.h leads to the addresses of the newest of two such lists. */
struct wire_shelved_page {
    struct wire_shelved_page *older;
    struct wire_page page; /* its records follow */
};

/* A new kind goes at the end. */
enum wire_total_kind {
    WIRE_PROCESS = 1, /* wire_process */
    WIRE_NAME,        /* wire_name */
    WIRE_DERIVED,     /* wire_derived */
    WIRE_LEDGER,      /* wire_ledger */
    WIRE_BUCKETS,     /* wire_buckets */
    WIRE_GAUGE,       /* wire_gauge */
    /* The rest are wire_tally. */
    WIRE_STAGE,
    WIRE_COUNTER,
    WIRE_PROGRESS,
    WIRE_HISTOGRAM,
    WIRE_LATENCY,
    /* These count the program's mistakes. */
    WIRE_STRAY_END,      /* a stage was ended that was not open */
    WIRE_CUT_SHORT,      /* a stage was open when one around it ended */
    WIRE_LEFT_OPEN,      /* a stage was open when its thread ended */
    WIRE_STRAY_REPLY,    /* a latency pair was ended that had not begun */
    WIRE_REPEATED_BEGIN, /* a latency pair began with an id that was in flight */
    WIRE_TOTAL_KINDS,
};

struct wire_total {
    uint32_t size; /* with the tail and the padding */
    uint16_t kind;
    uint16_t tail_offset;
    uint32_t id;   /* rises in the order of creation, over all kinds */
    uint32_t name; /* a WIRE_NAME, or 0 */
};

enum wire_clock {
    WIRE_MONOTONIC_CLOCK, /* a tick is a nanosecond */
    WIRE_CYCLE_COUNTER,
};

/* Two clocks read together. Two such moments give the length of a tick. */
struct wire_moment {
    int64_t ticks;
    int64_t ns; /* CLOCK_MONOTONIC */
};

struct wire_process {
    struct wire_total total;
    int32_t pid;
    uint32_t clock; /* enum wire_clock */
    struct wire_moment start;
    _Atomic double stage_cost; /* ticks for a begin and an end; 0 until it is measured */
    _Atomic uint64_t lost_events;
    /* In the child of a fork, the records up to this id say only what it took over. */
    _Atomic uint32_t last_inherited;
    uint32_t unused;
};

/* The tail is the text with its NUL. */
struct wire_name {
    struct wire_total total;
};

/* The latest of a name counts. */
struct wire_derived {
    struct wire_total total;
    _Atomic uint32_t expression; /* a WIRE_NAME */
    uint32_t unused;
};

/* A set of tallies that one thread at a time writes. */
struct wire_ledger {
    struct wire_total total;
    _Atomic uint32_t worker; /* ledgers with the same value add up to one worker */
    _Atomic uint32_t pool;   /* a WIRE_NAME, if the program said so */
    uint32_t main_thread;    /* 0 or 1 */
    uint32_t unused;
};

/* How tallies and gauges start. */
struct wire_series {
    struct wire_total total;
    uint32_t ledger;
    uint32_t outer; /* WIRE_STAGE: the stage around it, or 0. WIRE_CUT_SHORT: the name of that. */
};

/*             sum                   count                 pending          buckets
 * stage       ticks; see below      recursive calls       those now open   other calls that ended
 * counter     of the amounts        additions
 * progress    visits                visits
 * histogram   of the values                                                values
 * latency     ticks                 pairs begun                            pairs ended
 * mistake                           times
 *
 * A stage subtracts the clock from its sum as it begins, and adds the clock as it ends. So a
 * negative sum means that it is open, and adding the clock then gives its time so far. */
struct wire_tally {
    struct wire_series series;
    _Atomic int64_t sum, count, pending;
    _Atomic int64_t least, greatest; /* of what is in the buckets; least for histograms only */
};

struct wire_gauge {
    struct wire_series series;
    _Atomic int64_t count, last_set_at;
    _Atomic double sum, least, greatest, last;
};

/* The tail is 64-bit counts. Count i is of the values whose magnitude >> shift is first + i. */
struct wire_buckets {
    struct wire_total total;
    uint32_t tally;
    uint16_t first;
    uint8_t shift;
    uint8_t negative; /* 0 or 1 */
};
