/* What a recording's samples and waits say of the code between a thread's traced calls. */
#pragma once

#include "analysis/devices/hosts.h"

/* After hosts_open(). Without samples it does nothing. */
MUST_CHECK struct error *sightings_read(struct job *job, struct hosts *hosts);

/* In place of a callsite, for a long silence in a profile without waits. */
#define SIGHTED_OFF_CPU (ID_NONE - 1)

/* Where the thread was from `ts` on, within a stretch from `from` to `to`. A wait is exact.
 * Otherwise it is the stretch's nearest sample on this side of any wait, or else ID_NONE. */
struct sighting sighting_at(const struct hosts *hosts, const struct thread_doings *thread,
                            int64_t from, int64_t ts, int64_t to, bool *is_wait);

/* Such as "load_batch > fread > [wait: io]": the program's innermost function and what it had
 * called. If the hosts want whole stacks, it is that, from the innermost frame outwards. */
uint32_t sighting_name(struct job *job, struct hosts *hosts, uint32_t callsite);
