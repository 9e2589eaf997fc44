/* The unwind rule for any address of one binary, from whichever table it has. */
#pragma once

#include "symbols/binary.h"
#include "unwind/cfi.h"

struct rules;

/* Copies the tables into memory. `binary` must outlive the result. */
struct rules *rules_open(const struct binary *binary);
void rules_free(struct rules *rules);

/* The rule may point into `rules`. */
enum cfi_result rules_compile(struct rules *rules, uint64_t address, struct unwind_rule *rule);
