/* Tells the program's own functions from those around them, for views that show a stack in a line.
 */
#pragma once

#include "analysis/code.h"

/* One of the layers that the standard libraries of C++ and Rust put around a call or a thread. */
bool frames_is_wrapper(const struct code *code, uint32_t function);
/* Where libc calls a thread's or a process's first function. */
bool frames_is_start(const struct code *code, uint32_t function);
