/* The CPython that came with this process, if any. All but the first is async-signal-safe. */
#pragma once

#include "python/interpreter.h"

/* Looks for one, while no other thread runs. True if tare knows its version. */
bool python_host_find(void);
/* 0 unless it has found such a one. */
int python_host_minor(void);
/* For each recording, once the channel is open. */
void python_host_start(void);
void python_host_after_fork(void);

/* NULL unless the recorder wants its frames, and they can be read. */
extern const struct python_interpreter *_Atomic python_host __attribute__((visibility("hidden")));

/* The calling thread's state, or 0 if it has none. Unless it is 0, the thread's frames stay mapped
 * until python_host_leave(). */
uint64_t python_host_enter(void);
void python_host_leave(void);

/* A library that hooks munmap itself must call this first. */
void python_host_before_unmap(void);
/* Changes whenever the program unmaps memory. */
uint32_t python_host_unmappings(void);
