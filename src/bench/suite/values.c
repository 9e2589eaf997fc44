#include "bench/suite/values.h"

#include "base/decimal.h"
#include "base/duration.h"
#include "base/suggest.h"
#include "bench/words.h"

#include <fnmatch.h>

enum { MOST_RUNS = 1000000000 };

struct error *member_takes(struct member member, const char *what)
{
    /* A null has no place of its own. */
    const struct node *place = member.value->is_null ? member.key : member.value;
    return document_fault(member.document, place, "'%s' takes %s", member.key->text, what);
}

struct error *member_unknown(struct member member, const char *const *known)
{
    struct suggestions near = {.wanted = member.key->text};
    AUTO_FREE char *all = mem_printf("; the keys here are %s", *known);
    for (const char *const *key = known; *key; key++) {
        AUTO_FREE char *start = all;
        all = mem_printf("%s%s%s", start, key == known ? "" : ", ", key == known ? "" : *key);
        suggestions_offer(&near, *key);
    }
    AUTO_FREE char *hint = suggestions_text(&near, "");
    return document_fault(member.document, member.key, "unknown key '%s'%s", member.key->text,
                          *hint ? hint : all);
}

size_t member_count(struct member member)
{
    return member.value->kind == NODE_LIST ? member.value->count : !member.value->is_null;
}

struct member member_item(struct member member, size_t index)
{
    return member.value->kind == NODE_LIST ? member_with(member, member.value->items[index])
                                           : member;
}

struct error *member_text(struct member member, const char **text)
{
    if (member.value->kind == NODE_MAP)
        return member_takes(member, "text; put it in quotes if it holds ': ' or starts with '{'");
    if (member.value->kind != NODE_TEXT)
        return member_takes(member, "text, not a list");
    *text = member.value->is_null ? NULL : member.value->text;
    return NULL;
}

static const char *text_or_nothing(struct member member)
{
    return member.value->kind == NODE_TEXT ? member.value->text : "";
}

struct error *member_number(struct member member, int64_t least, int64_t *number)
{
    if (!decimal_whole(text_or_nothing(member), least, MOST_RUNS, number))
        return member_takes(member, least ? "a whole number from 1 to 1000000000"
                                          : "a whole number from 0 to 1000000000");
    return NULL;
}

struct error *member_duration(struct member member, int64_t *ns)
{
    if (!duration_parse(text_or_nothing(member), ns))
        return member_takes(member, "a time in seconds, such as 2, 0.5, 250ms or 10m");
    return NULL;
}

struct error *member_switch(struct member member, bool *is_on)
{
    const char *text = text_or_nothing(member);
    *is_on = fnmatch("@(true|yes|on)", text, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
    if (!*is_on && fnmatch("@(false|no|off)", text, FNM_EXTMATCH | FNM_CASEFOLD) != 0)
        return member_takes(member, "true or false");
    return NULL;
}

static struct error *too_many(struct member member)
{
    AUTO_FREE char *what = mem_printf("at most %d items", SUITE_MOST_WORDS);
    return member_takes(member, what);
}

struct error *member_texts(struct member member, const char *const **result)
{
    size_t count = member_count(member);
    if (count > SUITE_MOST_WORDS)
        return too_many(member);
    const char **texts = arena_alloc(&member.document->arena, (count + 1) * sizeof *texts);
    for (size_t i = 0; i < count; i++) {
        struct member item = member_item(member, i);
        TRY(member_text(item, &texts[i]));
        /* In a list, "~" and "null" are words like any other. */
        texts[i] = item.value->text;
    }
    *result = texts;
    return NULL;
}

struct error *member_words(struct member member, const char *const **words)
{
    if (member.value->kind != NODE_TEXT || member.value->is_null)
        return member_texts(member, words);
    struct error *error = words_split(&member.document->arena, member.value->text, words);
    if (!error)
        return words_count(*words) > SUITE_MOST_WORDS ? too_many(member) : NULL;
    struct error *placed = document_fault(member.document, member.value, "%s", error->message);
    error_free(error);
    return placed;
}

struct error *member_variables(struct member member, const char *const **result)
{
    if (member.value->is_null)
        return NULL;
    if (member.value->kind != NODE_MAP)
        return member_takes(member, "a map, such as {NAME: VALUE}");
    struct arena *arena = &member.document->arena;
    size_t own = member.value->count / 2, count = 0;
    if (own > SUITE_MOST_WORDS)
        return too_many(member);
    const char **variables =
        arena_alloc(arena, (own + words_count(*result) + 1) * sizeof *variables);
    AUTO(interner_free) struct interner names = {0};
    for (; count < own; count++) {
        struct member variable = member_at(member.document, member.value, count);
        const char *name = variable.key->text, *value;
        if (!*name || strchr(name, '='))
            return document_fault(member.document, variable.key, "'%s' cannot name a variable",
                                  name);
        TRY(member_text(variable, &value));
        AUTO_FREE char *assignment = mem_printf("%s=%s", name, variable.value->text);
        variables[count] = arena_strdup(arena, assignment);
        intern_text(&names, name, NULL);
    }
    for (const char *const *inherited = *result; inherited && *inherited; inherited++) {
        if (intern_bytes(&names, *inherited, strcspn(*inherited, "="), NULL) >= own)
            variables[count++] = *inherited;
    }
    *result = variables;
    return NULL;
}
