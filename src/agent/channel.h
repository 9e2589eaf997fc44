/* This process's link to the recorder. All but channel_open is async-signal-safe. */
#pragma once

#include "agent/pages.h"
#include "wire/environment.h"
#include "wire/writer.h"

#include <sys/types.h>

/* A recorder that has drained within this time is taken to be alive. */
#define CHANNEL_SILENCE_NS INT64_C(1000000000)

/* Joins the segment that the environment names, and takes tare's variables out of `environ`. */
bool channel_open(bool has_python);
/* Joins that System V segment instead, in a process that has been running without a recorder. */
bool channel_join(int id, uint64_t token);
/* Gives back the segment and the annex of a recorder that has finished. Their addresses stay
 * writable, and hold zeroes. */
void channel_close(void);
/* There is a recorder, and it has not finished. */
bool channel_is_open(void);
/* Once set, it is closed to this process and its children alone. */
extern atomic_bool channel_is_left __attribute__((visibility("hidden")));
const struct wire_header *channel_header(void);
/* The agent takes this process's samples. */
bool channel_has_timers(void);
/* Perf events follow the tasks and mappings, and sample what has no timer. */
bool channel_is_beside_perf(void);
/* The further memory that the header names, if any. */
struct pages channel_map_annex(enum wire_annex which);
/* Closes the channel for all processes if the recorder has died. */
void channel_check_recorder(void);

/* NULL unless a program started now could load the agent and join the segment. */
const struct wire_invitation *channel_invitation(void);
/* Lets the programs that this process runs as another user join. */
void channel_admit(uid_t user);

/* The calling thread. In a stranger (see below) it is the thread that made it. */
struct wire_task channel_task(void);
/* True in a child that fork's handlers never ran in: one of vfork, _Fork or a bare clone. It may
 * share its parent's memory, so it must leave the agent's state alone. */
bool channel_in_stranger(void);
/* The calling thread, as the kernel says now. */
struct wire_task channel_ask_task(void);
void channel_after_fork(void);

int64_t channel_now(void);
/* A record of the calling thread, as of now. */
struct wire_record channel_record(enum wire_kind kind);
/* The same as of a moment ago, without a system call. */
struct wire_record channel_record_at(enum wire_kind kind, int64_t time);
/* For a record that may as well stay unsent: it neither waits nor counts a loss. */
bool channel_offer(struct wire_record *fixed, size_t fixed_size, const void *tail,
                   size_t tail_size);
/* Counts a record that finds no room as lost. In a lossless recording it waits for room first. */
bool channel_send(struct wire_record *fixed, size_t fixed_size, const void *tail, size_t tail_size);
bool channel_send_text(struct wire_record *fixed, size_t fixed_size, const char *text);
/* Sends a record that is nothing but its kind. */
void channel_tell(enum wire_kind kind);
void channel_count_loss(void);
