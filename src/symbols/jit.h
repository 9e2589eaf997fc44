/* Names for the code that one process makes at run time, from the files that its JIT compiler
 * writes: perf maps (/tmp/perf-PID.map) and jitdump files (jit-PID.dump). */
#pragma once

#include "symbols/symbol_info.h"

#include <stdbool.h>

enum jit_format {
    JIT_PERF_MAP,
    JIT_DUMP,
};

struct jit_symbols;

struct jit_symbols *jit_symbols_new(void) __attribute__((returns_nonnull));
void jit_symbols_free(struct jit_symbols *symbols);

/* Takes over `fd`. `name` is for messages. Nothing is read until the next refresh. */
void jit_symbols_add_file(struct jit_symbols *symbols, enum jit_format format, int fd,
                          const char *name);

/* Reads what the files have gained; a half-written last line or record waits. Costs one fstat per
 * file if nothing is new. Returns whether any code was added.
 *
 * A perf map has no times, so its new lines count as written just after the refresh before this
 * one. `now` is the time of this one (CLOCK_MONOTONIC). */
bool jit_symbols_refresh(struct jit_symbols *symbols, int64_t now);

/* The code at `address` at `time`. `*code_id` is never 0, and differs between any two pieces of
 * code of this process, also where they had the same address. A piece that moved gets a new one. */
bool jit_symbols_lookup(struct jit_symbols *symbols, uint64_t address, int64_t time,
                        struct symbol_info *info, uint64_t *code_id);

/* How many lines and records made no sense, and a sentence on the first of them, or NULL. */
uint64_t jit_symbols_skipped(const struct jit_symbols *symbols);
const char *jit_symbols_complaint(const struct jit_symbols *symbols);

/* Forgets the code that other code had replaced by `time`, once there is enough of it. That changes
 * the ids of the rest. */
void jit_symbols_forget_replaced(struct jit_symbols *symbols, int64_t time);
