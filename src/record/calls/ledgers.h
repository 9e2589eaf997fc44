/* Follows the ledgers of the annex, from the record that opens one until it is free again. */
#pragma once

#include "record/calls/account.h"

struct held_ledger {
    struct call_account account;
    /* Once no thread is known to own it: when it is freed, unless the agent closes it before. */
    bool is_ownerless;
    int64_t free_at;
};

/* Start it as all zeroes but for the first two. */
struct ledgers {
    struct call_books books;
    struct wire_calls_annex *annex;
    struct held_ledger *held[WIRE_LEDGERS];
    struct map by_thread;
    size_t ownerless;
};

/* `thread` may be NULL. Each is false if the record makes no sense. */
bool ledgers_open(struct ledgers *ledgers, const struct thread *thread, int64_t time,
                  const struct wire_new_ledger *record);
bool ledgers_take_entry(struct ledgers *ledgers, int64_t time,
                        const struct wire_sent_entry *record);

/* The thread has ended, or its program has. If it was in a call, that now counts as having lasted
 * until then, and is given back; otherwise `began` is 0. */
struct wire_pending ledgers_end_thread(struct ledgers *ledgers, const struct thread *thread,
                                       int64_t time);

/* Writes and frees the ledgers that are done with, now that all records before `horizon` are in. */
void ledgers_sweep(struct ledgers *ledgers, int64_t horizon);
void ledgers_write(struct ledgers *ledgers, int64_t time);
/* Just after they were written. */
void ledgers_turn(struct ledgers *ledgers, const struct turn *turn);
/* Writes them all for the last time. */
void ledgers_finish(struct ledgers *ledgers, int64_t time);
void ledgers_free(struct ledgers *ledgers);
