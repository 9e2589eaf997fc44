/* One input becomes one source. Internal to import. */
#pragma once

#include "import/import.h"
#include "import/importers.h"

typedef VECTOR(const char *) path_list;

/* For an importer that gathers. The input's path gives a rank to a trace without one. */
MUST_CHECK struct error *importer_gather(const struct importer *importer, struct input *input,
                                         struct device_trace *trace);
/* For any importer. */
MUST_CHECK struct error *importer_read(const struct importer *importer, struct import_job *job);

MUST_CHECK struct error *import_source(struct input *input, sqlite3 *db);
/* `gathered` is NULL where the input is yet to be read. The writer is one of `db`. */
MUST_CHECK struct error *import_source_with(const struct importer *importer, struct input *input,
                                            struct device_trace *gathered, sqlite3 *db,
                                            struct writer *writer);
/* Works out what depends on all of the sources. */
MUST_CHECK struct error *import_finish(sqlite3 *db, enum import_use use);
