#include "cli/completion/values.h"

#include "base/memory.h"
#include "base/text.h"

enum value_kind value_kind_of(const struct option_spec *spec)
{
    static const char *const names[] = {[VALUE_FILE] = "FILE",
                                        [VALUE_FOLDER] = "FOLDER",
                                        [VALUE_PID] = "PID",
                                        [VALUE_COMMAND] = "COMMAND"};
    for (enum value_kind kind = VALUE_FILE; kind < COUNT_OF(names); kind++) {
        if (strstr(spec->value, names[kind]))
            return kind;
    }
    return VALUE_TEXT;
}

bool value_is_list(const struct option_spec *spec)
{
    return ends_with(spec->value, strlen(spec->value), ",...");
}
