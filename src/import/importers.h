/* The formats that tare imports, and which of them an input is in. */
#pragma once

#include "import/format.h"

/* NULL ends it. */
extern const struct importer *const importers[];

bool input_is_sqlite(struct input *input);

/* "coz, pprof, ...", for the caller to free. */
char *importer_names(void);

/* These take nothing from the input. The first gives NULL where the second fails. */
const struct importer *importer_find(struct input *input);
MUST_CHECK struct error *importer_for(struct input *input, const struct importer **importer);
