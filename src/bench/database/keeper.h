/* Keeps the runs of one sitting (one call of tare bench) as they finish. It works only inside these
 * calls, which come between runs: it has no thread, and holds no connection to a server. */
#pragma once

#include "bench/database/address.h"
#include "bench/model.h"

struct keeper;

struct keeper_wish {
    const struct address *address; /* borrowed */
    const char *tag;               /* may be NULL */
    void (*warn)(const char *text);
};

/* Fails for what waiting would not cure, such as a wrong password or another program's file. Of a
 * server that is down it only warns. */
MUST_CHECK struct error *keeper_open(const struct keeper_wish *wish, struct keeper **keeper);

/* An app's files are read at its first run, which is after any command that builds it. Apps and
 * series are known by their addresses. */
void keeper_add(struct keeper *keeper, const struct bench_series *series,
                const struct bench_run *run);

/* Stores the rest, and frees the keeper. It fails only if runs are in no database at all. */
MUST_CHECK struct error *keeper_finish(struct keeper *keeper);
