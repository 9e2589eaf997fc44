/* What a shell can offer for an option's value, besides the option's own words. */
#pragma once

#include "cli/command.h"

enum value_kind { VALUE_TEXT, VALUE_FILE, VALUE_FOLDER, VALUE_PID, VALUE_COMMAND };

enum value_kind value_kind_of(const struct option_spec *spec);
/* Whether it is several, with commas between them. */
bool value_is_list(const struct option_spec *spec);
