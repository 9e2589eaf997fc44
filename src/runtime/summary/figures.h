/* Numbers as people read them. The result is a value: use `figure_count(n).text` in place. */
#pragma once

#include <stdint.h>

struct figure {
    char text[48];
};

struct figure figure_count(int64_t count); /* 1,234,567 */
struct figure figure_share(double share);  /* 12.3%, <0.1% */

/* By the power of time in its unit: 1.234 ms (from nanoseconds), 1,234 or 0.1234, and 1.234 M/s
 * (from a number per nanosecond). "-" if it is not finite. */
struct figure figure_of(double value, int time_power);
