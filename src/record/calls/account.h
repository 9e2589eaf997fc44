/* The totals of one thread: what its ledger holds, and what it has sent to make room there. The
 * program can write anything in a ledger, so each figure is copied once and then checked. */
#pragma once

#include "record/calls/targets.h"

/* What the accounts of a recording share. */
struct call_books {
    struct catalog *catalog;
    struct targets *targets;
    bool keeps_totals; /* otherwise only the overhead is counted */
    bool is_turning;   /* the totals are read for the last time in this profile of a series */
    int64_t start;
    int64_t next_row_id;
};

struct total {
    enum wire_call call;
    enum call_kind kind;
    uint32_t target; /* its number */
    int64_t row_id;
    struct wire_tally settled; /* no longer in the ledger */
    struct wire_tally current, written;
};

/* Start it as all zeroes but for the first two. */
struct call_account {
    struct wire_ledger *ledger;
    uint32_t thread_id;
    VECTOR(struct total) totals;
    struct map index_by_key;
    int64_t counted_calls, counted_overhead_ns;
};

/* Adds calls that are not in the ledger. False if the entry makes no sense. */
bool call_account_settle(struct call_books *books, struct call_account *account,
                         const struct wire_entry *entry, int64_t now);
/* Reads the ledger, and writes the rows that have changed. Returns how many of its entries made no
 * sense. */
int64_t call_account_write(struct call_books *books, struct call_account *account, int64_t now);
/* Just after it was written: the next profile counts from there. */
void call_account_turn(struct call_account *account, const struct turn *turn);
void call_account_free(struct call_account *account);
