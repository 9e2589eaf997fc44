/* The values of options, as numbers, times and choices. */
#include "cli/arguments.h"

#include "base/decimal.h"
#include "base/duration.h"
#include "base/quantity.h"
#include "cli/words.h"

#include <ctype.h>
#include <float.h>
#include <inttypes.h>

struct error *option_integer(const struct arguments *arguments, const char *name, int64_t least,
                             int64_t most, int64_t *value)
{
    const char *text = option_text(arguments, name, NULL);
    if (text && !decimal_whole(text, least, most, value))
        return error_usage("--%s takes a whole number from %" PRId64 " to %" PRId64 ", not '%s'",
                           name, least, most, text);
    return NULL;
}

struct error *option_seconds(const struct arguments *arguments, const char *name, int64_t *ns)
{
    const char *text = option_text(arguments, name, NULL);
    if (text && !duration_parse(text, ns))
        return error_usage("--%s takes a time in seconds, such as 2, 0.5 or 250ms, not '%s'", name,
                           text);
    return NULL;
}

static struct error *read_percent(const struct arguments *arguments, const char *name, double most,
                                  const char *range, double *percent)
{
    const char *text = option_text(arguments, name, NULL);
    if (!text)
        return NULL;
    char *end;
    double number = strtod(text, &end);
    if (end == text || end[*end == '%'] || !(number >= 0 && number <= most))
        return error_usage("--%s takes a percentage %s, not '%s'", name, range, text);
    *percent = number;
    return NULL;
}

struct error *option_percent(const struct arguments *arguments, const char *name, double *percent)
{
    return read_percent(arguments, name, 100, "from 0 to 100", percent);
}

struct error *option_growth(const struct arguments *arguments, const char *name, double *percent)
{
    return read_percent(arguments, name, DBL_MAX, "of 0 or more", percent);
}

/* 0 if it is no such thing. */
static double parse_bytes(const char *text)
{
    static const char units[] = "kmgt";
    char *rest;
    double count = strtod(text, &rest);
    const char *unit = *rest ? strchr(units, tolower((unsigned char)*rest)) : NULL;
    if (unit) {
        count *= (double)(INT64_C(1) << 10 * (unit - units + 1));
        rest += strcasecmp(rest + 1, "iB") == 0 ? 2 : 1;
    }
    return !*rest || strcasecmp(rest, "B") == 0 ? count : 0;
}

struct error *option_bytes(const struct arguments *arguments, const char *name, int64_t most,
                           int64_t *bytes)
{
    const char *text = option_text(arguments, name, NULL);
    if (!text)
        return NULL;
    double count = parse_bytes(text);
    if (!(count >= 1 && count <= (double)most))
        return error_usage("--%s takes a size up to %s, such as 4096, 64K or 1.5M, not '%s'", name,
                           format_bytes(most).text, text);
    *bytes = (int64_t)count;
    return NULL;
}

struct error *option_choice(const struct arguments *arguments, const char *name, int *index)
{
    const struct given_option *given = option_last(arguments, name);
    if (!given || !given->value)
        return NULL;
    AUTO_VECTOR word_list words = {0};
    struct choice choice;
    for (unsigned i = 0; option_choice_at(given->spec, i, &choice); i++)
        vector_push(&words, choice.name);
    vector_push(&words, NULL);
    return find_word(name, words.items, given->value, index);
}
