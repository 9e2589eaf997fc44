/* Where a recording's batches go. One thread commits them and another finds names for their frames,
 * so neither a slow disk nor large debug files keep the rings from being drained. */
#pragma once

#include "stacks/naming.h"
#include "store/catalog.h"
#include "store/output.h"

#include <pthread.h>

struct sink;

/* `output` is borrowed, and is the sink's alone until it is closed. */
MUST_CHECK struct error *sink_open(struct output *output, struct sink **sink);

/* Keeps debug information loaded from one sink to the next. */
struct shared_namer *shared_namer_new(void);
/* It lasts until its sinks are gone too. */
void shared_namer_drop(struct shared_namer *namer);

/* If `*output` is NULL, the sink's own thread makes the file and sets that, unless it fails. Both
 * arguments must last until the sink is closed. */
MUST_CHECK struct error *sink_open_in_series(const char *path, struct output **output,
                                             struct shared_namer *namer, struct sink **sink);

/* Takes over both. It waits only if the disk is minutes or 144 MiB behind. */
void sink_submit(struct sink *sink, struct batch *batch, name_requests requests);

/* The memory that a batch's timeline takes, roughly. */
size_t sink_weight(const struct batch *batch);
/* Whether a timeline may go on growing. With `waits` it always may, once the disk has caught up. */
bool sink_has_room(struct sink *sink, bool waits);
/* Takes the catalog's batch between two commits, so that it does not grow too large. */
void sink_submit_early(struct sink *sink, struct catalog *catalog);

/* Whether writing has failed. sink_close() says why. */
bool sink_has_failed(struct sink *sink);

/* Waits until every frame has been looked up (true), or until `deadline`. */
bool sink_wait_for_names(struct sink *sink, int64_t deadline);

/* Commits what is left. Naming that is still going on is abandoned: its thread is left to die with
 * the process. */
MUST_CHECK struct error *sink_close(struct sink *sink);
