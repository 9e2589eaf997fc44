/* The names of functions in DWARF. */
#pragma once

#include "symbols/dwarf/unit.h"

/* Either may be NULL. They last as long as the files. */
struct dwarf_name {
    const char *qualified, *linkage;
};

struct dwarf_name dwarf_function_name(struct dwarf_reference function);
