/* Finds runtime.firstmoduledata, which says where a Go program's tables are. */
#pragma once

#include "symbols/binary.h"

struct go_module {
    uint64_t table, table_size; /* the pclntab */
    uint64_t text;              /* what the addresses in it count from */
    uint64_t function_data;     /* go:func.*, which holds the trees of inlined calls */
    bool is_since_1_20;
};

bool go_module_find(const struct binary *binary, struct go_module *module);
