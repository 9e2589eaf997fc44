/* The part of --devices: it reads the plug-ins' logs, and at the end writes what they told to the
 * tables that imports fill. See docs/devices.md. */
#pragma once

#include "record/link/link.h"
#include "record/options.h"
#include "store/sql.h"

/* NULL unless devices are asked for. */
struct part *devices_part_new(const struct record_options *options, struct tracker *tracker);

/* Makes the annex, and asks for it in the link's options. */
MUST_CHECK struct error *devices_join_link(struct part *part, struct link_options *link);
void devices_use_link(struct part *part, const struct link *link);
/* What brings the plug-ins in. The part owns it. */
char **devices_environment(struct part *part, const char *program, char *const *environment);

/* Once the last batch is committed: works out overlap, ranks and predictions, as for an import. */
MUST_CHECK struct error *devices_derive(struct part *part, sqlite3 *db);
