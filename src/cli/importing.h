/* What tare import and tare merge both do. */
#pragma once

#include "cli/arguments.h"

/* Makes the profile that --output names, and says "VERB 3 NOUNs into FILE". */
MUST_CHECK struct error *import_operands(const struct arguments *arguments, const char *verb,
                                         const char *noun);
