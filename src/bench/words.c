#include "bench/words.h"

#include "base/vector.h"

#include <fnmatch.h>

#define BLANKS " \t\n"

static const char *const shell_words[] = {
    "!",        ".",       ":",     "alias",  "break",    "builtin", "case",  "cd",       "command",
    "continue", "declare", "eval",  "exec",   "exit",     "export",  "for",   "function", "getopts",
    "hash",     "if",      "local", "read",   "readonly", "return",  "set",   "shift",    "source",
    "times",    "trap",    "type",  "ulimit", "umask",    "unset",   "until", "wait",     "while",
};

const char *words_read(struct arena *arena, struct word_reader *reader)
{
    AUTO_VECTOR word_text word = {0};
    char quote = 0;
    while (*reader->at && (quote || !strchr(reader->ends, *reader->at))) {
        char sign = *reader->at++, next = *reader->at;
        if (sign == quote) {
            quote = 0;
        } else if (!quote && (sign == '\'' || sign == '"')) {
            quote = sign;
        } else if (sign == '\\' && next && (!quote || (quote == '"' && strchr("$`\"\\\n", next)))) {
            reader->at++;
            if (next != '\n')
                vector_push(&word, next);
        } else if (sign == '$' && quote != '\'' && reader->expand) {
            reader->expand(reader, &word);
        } else {
            const char *special = !quote ? "|&;<>()$`*?[{~#" : quote == '"' ? "$`" : "";
            reader->met_special |= strchr(special, sign) != NULL;
            vector_push(&word, sign);
        }
    }
    reader->open_quote = quote;
    return arena_copy(arena, word.items ? word.items : "", word.count);
}

/* Returns the reader as it ends. */
static struct word_reader split(struct arena *arena, const char *line, const char *const **words)
{
    AUTO_VECTOR VECTOR(const char *) list = {0};
    struct word_reader reader = {.at = line, .ends = BLANKS};
    while (*(reader.at += strspn(reader.at, BLANKS)))
        vector_push(&list, words_read(arena, &reader));
    vector_push(&list, NULL);
    *words = words_join(arena, list.items, NULL);
    return reader;
}

struct error *words_split(struct arena *arena, const char *line, const char *const **words)
{
    char open_quote = split(arena, line, words).open_quote;
    return open_quote ? error_usage("a %c is not closed in: %s", open_quote, line) : NULL;
}

bool words_need_shell(const char *line)
{
    AUTO(arena_free) struct arena arena = {0};
    const char *const *words;
    struct word_reader end = split(&arena, line, &words);
    if (end.open_quote || end.met_special || strchr(line, '\n') || !words[0] ||
        strchr(words[0], '='))
        return true;
    for (size_t i = 0; i < COUNT_OF(shell_words); i++) {
        if (strcmp(words[0], shell_words[i]) == 0)
            return true;
    }
    return false;
}

size_t words_count(const char *const *words)
{
    size_t count = 0;
    while (words && words[count])
        count++;
    return count;
}

const char *const *words_join(struct arena *arena, const char *const *first,
                              const char *const *second)
{
    size_t firsts = words_count(first), count = firsts + words_count(second);
    const char **words = arena_alloc(arena, (count + 1) * sizeof *words);
    for (size_t i = 0; i < count; i++)
        words[i] = i < firsts ? first[i] : second[i - firsts];
    return words;
}

bool words_choose(const char *const *words, const char *name)
{
    for (const char *const *word = words; word && *word; word++) {
        if (strcmp(*word, name) == 0 || fnmatch(*word, name, 0) == 0)
            return true;
    }
    return words_count(words) == 0;
}
