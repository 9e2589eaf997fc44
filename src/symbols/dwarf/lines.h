/* The line table of a unit, which is read on the first call. */
#pragma once

#include "symbols/dwarf/unit.h"

bool dwarf_find_line(struct dwarf_unit *unit, uint64_t address, uint32_t *file, uint32_t *line);
/* The path of a file by its number, or NULL. It lasts as long as the unit. */
const char *dwarf_file_path(struct dwarf_unit *unit, uint64_t number);
void dwarf_free_lines(struct dwarf_unit *unit);
