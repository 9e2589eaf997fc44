#include "base/quantity.h"

#include "base/memory.h"
#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

struct quantity format_count(int64_t count)
{
    struct quantity result = {0};
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRId64, count);
    char *next = result.text;
    for (int i = 0; i < length; i++) {
        if (i > (count < 0) && (length - i) % 3 == 0)
            *next++ = ',';
        *next++ = digits[i];
    }
    return result;
}

/* Three digits of the largest unit that fits. The first unit is not divided. */
static struct quantity scaled(double value, double step, const char *const *units, size_t count)
{
    size_t unit = 0;
    for (; unit + 1 < count && fabs(value) >= 999.5; unit++)
        value /= step;
    int decimals = unit == 0 || fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
    struct quantity result;
    snprintf(result.text, sizeof result.text, "%.*f %s", decimals, value, units[unit]);
    return result;
}

struct quantity format_duration(double ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    return ns == 0 ? (struct quantity){"0 s"} : scaled(ns, 1000, units, COUNT_OF(units));
}

struct quantity format_bytes(int64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    return scaled((double)bytes, 1024, units, COUNT_OF(units));
}

struct quantity format_percent(double percent)
{
    struct quantity result = {"<0.1%"};
    if (percent <= 0 || percent >= 0.05)
        snprintf(result.text, sizeof result.text, "%.1f%%", percent);
    return result;
}

struct quantity format_measure(double value, const char *unit)
{
    const double least_without_decimals = 99.95;
    struct quantity result;
    if (strcmp(unit, "ns") == 0)
        return format_duration(value);
    if (strcmp(unit, "percent") == 0)
        return format_percent(value);
    if (starts_with(unit, "bytes"))
        result = format_bytes(llround(value));
    else if (value == floor(value) || fabs(value) >= least_without_decimals)
        result = format_count(llround(value));
    else
        snprintf(result.text, sizeof result.text, "%.1f", value);
    size_t length = strlen(result.text);
    snprintf(result.text + length, sizeof result.text - length, "%s",
             strstr(unit, "/s") ? "/s" : "");
    return result;
}

struct quantity format_plain_weight(const char *unit, int64_t weight)
{
    struct quantity result;
    if (strcmp(unit, UNIT_MILLIONTHS) != 0) {
        snprintf(result.text, sizeof result.text, "%" PRId64, weight);
        return result;
    }
    int length = snprintf(result.text, sizeof result.text, "%s%lld.%06lld", weight < 0 ? "-" : "",
                          llabs(weight / MILLIONTHS_IN_ONE), llabs(weight % MILLIONTHS_IN_ONE));
    while (result.text[length - 1] == '0')
        length--;
    result.text[length - (result.text[length - 1] == '.')] = '\0';
    return result;
}
