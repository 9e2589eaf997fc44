#include "bench/identity/shell_line.h"

#include "base/text.h"
#include "base/vector.h"
#include "bench/words.h"

#include <ctype.h>

#define SEPARATORS ";&|()`\n"
#define BLANKS " \t"

/* Longer than any path, and a bound on what variables can grow to. */
enum { LONGEST_WORD = 1 << 15 };

static void expand(struct word_reader *reader, word_text *word)
{
    const struct shell_line *line = reader->context;
    bool has_braces = *reader->at == '{';
    const char *start = reader->at + has_braces, *end = start;
    while (isalnum((unsigned char)*end) || *end == '_')
        end++;
    AUTO_FREE char *name = mem_printf("%.*s", (int)(end - start), start);
    const char *value = line->variable(name, line->context);
    for (; value && *value && word->count < LONGEST_WORD; value++)
        vector_push(word, *value);
    end = has_braces ? strchrnul(end, '}') : end;
    reader->at = end + (has_braces && *end);
}

static const char *read_word(struct shell_line *line)
{
    bool is_in_home = starts_with(line->at, "~/");
    struct word_reader reader = {.at = line->at + is_in_home,
                                 .ends = SEPARATORS BLANKS "<>",
                                 .expand = expand,
                                 .context = line};
    const char *word = words_read(line->arena, &reader);
    line->at = reader.at;
    if (!is_in_home)
        return word;
    const char *home = line->variable("HOME", line->context);
    AUTO_FREE char *path = mem_printf("%.*s%s", LONGEST_WORD, home ? home : "", word);
    return arena_strdup(line->arena, path);
}

/* Returns whether there was one, such as 2>&1. */
static bool skip_redirection(struct shell_line *line)
{
    const char *sign = line->at + strspn(line->at, "0123456789");
    if (*sign != '<' && *sign != '>')
        return false;
    line->at = sign + strspn(sign, "<>&|");
    line->at += strspn(line->at, BLANKS);
    read_word(line);
    return true;
}

const char *const *shell_line_next(struct shell_line *line)
{
    if (!*line->at)
        return NULL;
    AUTO_VECTOR VECTOR(const char *) words = {0};
    for (;;) {
        line->at += strspn(line->at, BLANKS);
        if (*line->at == '#')
            line->at = strchrnul(line->at, '\n');
        if (!*line->at || strchr(SEPARATORS, *line->at))
            break;
        if (strncmp(line->at, "\\\n", 2) == 0)
            line->at += 2;
        else if (!skip_redirection(line))
            vector_push(&words, read_word(line));
    }
    line->at += *line->at != '\0';
    vector_push(&words, NULL);
    return words_join(line->arena, words.items, NULL);
}
