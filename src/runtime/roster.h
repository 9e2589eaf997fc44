/* Which ledger a thread gets, and which ledgers make one worker. All of it is for between
 * setup_begin() and setup_end().
 *
 * A new thread takes over the ledger of one that has been joined and did the same work. It cannot
 * always tell at its first event, so it may start a ledger of its own and join a worker later. */
#pragma once

#include "runtime/ledger.h"

/* A ledger's entry in the roster. */
struct member;

/* These return NULL if memory has run out. `first_use` is a cell_key(). */
struct member *roster_take(uint64_t first_use);
/* Returns `current`, which may be NULL, if that can serve as this worker. */
struct member *roster_take_numbered(struct member *current, tare_name_t pool, uint32_t number);

void roster_give_back(struct member *member, bool thread_ends);
struct ledger *roster_ledger(const struct member *member);

/* The member's ledger has a new top-level stage, or a new cell that is no stage. */
void roster_note_use(struct member *member, enum wire_total_kind kind, tare_name_t name);

/* In the child of a fork. */
void roster_restart(void);
