/* Split DWARF: the binary keeps a skeleton of each unit, and the rest is in a .dwo file of its own
 * or in one package (.dwp) for the binary. */
#pragma once

#include "symbols/debug_files.h"
#include "symbols/dwarf/unit.h"

struct split_files {
    VECTOR(struct dwarf_file *) files; /* all that were opened, for the owner to close */
    bool has_sought_package;
    struct elf_file *package_file;
    struct dwarf_file *package;
    struct binary_bytes package_index;
};

/* The other half of a skeleton, or NULL. */
struct dwarf_unit *split_files_find(struct split_files *split, struct debug_search *search,
                                    struct dwarf_unit *skeleton);
void split_files_free(struct split_files *split);
