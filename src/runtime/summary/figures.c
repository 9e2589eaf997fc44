#include "runtime/summary/figures.h"

#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>

struct figure figure_count(int64_t count)
{
    struct figure figure = {0};
    char digits[24], *next = figure.text;
    for (int left = snprintf(digits, sizeof digits, "%" PRId64, count), i = 0; left; i++) {
        *next++ = digits[i];
        if (--left && left % 3 == 0 && digits[i] != '-')
            *next++ = ',';
    }
    return figure;
}

struct figure figure_share(double share)
{
    struct figure figure = {"<0.1%"};
    if (share <= 0 || share >= 0.0005)
        snprintf(figure.text, sizeof figure.text, "%.1f%%", 100 * share);
    return figure;
}

/* Four digits, in the largest unit that fits; each is a thousand times the one before. */
static struct figure in_units(double value, const char *const *units)
{
    for (; units[1] && fabs(value) >= 999.95; units++)
        value /= 1000;
    int decimals = fabs(value) >= 99.995 ? 1 : fabs(value) >= 9.9995 ? 2 : 3;
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, "%.*f %s", decimals, value, *units);
    return figure;
}

static struct figure plain(double value, const char *unit)
{
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, "%.4g%s", value == 0 ? 0 : value, unit);
    return figure;
}

struct figure figure_of(double value, int time_power)
{
    static const char *const times[] = {"us", "ms", "s", NULL};
    static const char *const rates[] = {"k/s", "M/s", "G/s", "T/s", NULL};
    if (!isfinite(value))
        return (struct figure){"-"};
    if (time_power < 0)
        value *= 1e9;
    bool is_small = fabs(value) < 999.95;
    if (time_power > 0)
        return is_small ? plain(value, value == 0 ? " s" : " ns") : in_units(value / 1000, times);
    if (time_power < 0)
        return is_small ? plain(value, " /s") : in_units(value / 1000, rates);
    if (is_small || fabs(value) > 9e18)
        return plain(value, "");
    return figure_count((int64_t)(value + (value < 0 ? -0.5 : 0.5)));
}
