#pragma once

#include <stdio.h>

/* Prints this process's totals so far, without stopping its other threads. */
void report_print(FILE *stream);
