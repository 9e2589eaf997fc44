/* What the hooks of a process share. */
#pragma once

#include "agent/channel.h"
#include "wire/calls.h"

enum {
    NAMED_DESCRIPTORS = 65536,
    QUEUES = 1024,
};

/* See contention.c. */
struct queue {
    _Atomic uint64_t lock, balance;
};

/* The kernel wipes this in the child of every kind of fork. So a child that fork's handlers never
 * ran in records nothing, and cannot write to its parent's ledgers. */
struct process_state {
    const struct wire_header *header; /* NULL if calls are not recorded */
    uint64_t salt;                    /* tells this process's objects from those of others */
    _Atomic int highest_named;
    _Atomic int64_t walks_paid_at; /* when the walks so far will have kept to their share */
    atomic_bool has_spared_walks;
    struct queue queues[QUEUES];
    _Atomic uint64_t descriptor_targets[NAMED_DESCRIPTORS];
};

#pragma GCC visibility push(hidden)
/* NULL until the agent has started. */
extern struct process_state *process_state;
extern struct wire_calls_annex *annex;
/* A copy, as the program can write over the annex. */
extern struct wire_call_options call_options;
#pragma GCC visibility pop

static inline bool calls_are_recorded(void)
{
    return process_state && process_state->header &&
           process_state->header->state == WIRE_SAMPLING && !channel_is_left;
}
