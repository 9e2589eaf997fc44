/* What any source of names tells of an address. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct source_function {
    const char *name; /* demangled, without parameters; NULL if unknown */
    const char *file; /* NULL if unknown */
    uint32_t line;    /* 0 if unknown */
};

/* Its pointers last until the next call on whatever filled it. */
struct symbol_info {
    const char *linkage_name;                /* not demangled; NULL if unknown */
    uint64_t function_start, function_size;  /* size 0 if unknown */
    const struct source_function *functions; /* most deeply inlined first */
    size_t function_count;                   /* 0 if they would add nothing to linkage_name */
};
