/* The values of options, as numbers, times and choices. */
#include "cli/arguments.h"

#include "base/clock.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

struct error *option_integer(const struct arguments *arguments, const char *name, int64_t least,
                             int64_t most, int64_t *value)
{
    const char *text = option_text(arguments, name, NULL);
    if (!text)
        return NULL;
    char *end;
    errno = 0;
    int64_t number = strtoll(text, &end, 10);
    if (end == text || *end || errno || number < least || number > most)
        return error_usage("--%s takes a whole number from %" PRId64 " to %" PRId64 ", not '%s'",
                           name, least, most, text);
    *value = number;
    return NULL;
}

/* 0 if `text` is no unit. */
static int64_t unit_ns(const char *text)
{
    static const struct {
        const char *name;
        int64_t ns;
    } units[] = {
        {"", SECOND},  {"ns", 1},          {"us", MICROSECOND},  {"ms", MILLISECOND},
        {"s", SECOND}, {"m", 60 * SECOND}, {"min", 60 * SECOND}, {"h", 3600 * SECOND},
    };
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (strcmp(text, units[i].name) == 0)
            return units[i].ns;
    }
    return 0;
}

static bool parse_seconds(const char *text, int64_t *ns)
{
    const char *unit_text = text + strspn(text, "0123456789.");
    int64_t unit = unit_ns(unit_text), total = 0;
    const char *at = text;
    bool has_digits = false;
    for (; isdigit((unsigned char)*at); at++, has_digits = true) {
        if (__builtin_mul_overflow(total, 10, &total) ||
            __builtin_add_overflow(total, (*at - '0') * unit, &total))
            return false;
    }
    at += *at == '.';
    for (int64_t place = unit / 10; isdigit((unsigned char)*at); at++, place /= 10) {
        has_digits = true;
        if (__builtin_add_overflow(total, (*at - '0') * place, &total))
            return false;
    }
    /* The margin lets callers add it to a timestamp. */
    if (!unit || !has_digits || at != unit_text || total > INT64_MAX / 4)
        return false;
    *ns = total;
    return true;
}

struct error *option_seconds(const struct arguments *arguments, const char *name, int64_t *ns)
{
    const char *text = option_text(arguments, name, NULL);
    if (text && !parse_seconds(text, ns))
        return error_usage("--%s takes a time in seconds, such as 2, 0.5 or 250ms, not '%s'", name,
                           text);
    return NULL;
}

struct error *option_percent(const struct arguments *arguments, const char *name, double *percent)
{
    const char *text = option_text(arguments, name, NULL);
    if (!text)
        return NULL;
    char *end;
    double number = strtod(text, &end);
    if (end == text || end[*end == '%'] || !(number >= 0 && number <= 100))
        return error_usage("--%s takes a percentage from 0 to 100, not '%s'", name, text);
    *percent = number;
    return NULL;
}

struct error *option_choice(const struct arguments *arguments, const char *name,
                            const char *const *choices, int *index)
{
    const char *text = option_text(arguments, name, NULL);
    if (!text)
        return NULL;
    AUTO_FREE char *list = mem_strdup("");
    for (int i = 0; choices[i]; i++) {
        if (strcmp(choices[i], text) == 0) {
            *index = i;
            return NULL;
        }
        AUTO_FREE char *start = list;
        list = mem_printf("%s%s%s", start,
                          i == 0           ? ""
                          : choices[i + 1] ? ", "
                                           : " or ",
                          choices[i]);
    }
    return error_usage("--%s takes %s, not '%s'", name, list, text);
}
