/* The table of functions that the Go runtime keeps (pclntab), which stripping leaves in place.
 * Reads those of Go 1.18 and newer. */
#pragma once

#include "symbols/binary.h"
#include "symbols/symbol_info.h"

struct go_table;

struct go_frame {
    uint64_t function_start, function_size;
    /* How far the stack pointer is below its value at the function's first instruction. */
    uint32_t sp_delta;
    bool is_top_frame; /* TOPFRAME: the root of a stack, such as runtime.goexit */
    bool writes_sp;    /* SPWRITE: it switches stacks, so sp_delta may not hold */
};

/* NULL if the binary has no such table. The table needs neither the binary nor its descriptor
 * afterwards. */
struct go_table *go_table_open(const struct binary *binary);
void go_table_close(struct go_table *table);

/* False if the address is in no Go function. For a caller, pass the return address minus 1. */
bool go_table_frame(const struct go_table *table, uint64_t address, struct go_frame *frame);
bool go_table_lookup(struct go_table *table, uint64_t address, struct symbol_info *info);
