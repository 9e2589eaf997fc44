#include "cli/words.h"

#include "base/suggest.h"

char *list_words(const char *const *words, const char *prefix, const char *last_joint)
{
    char *list = mem_strdup("");
    for (size_t i = 0; words[i]; i++) {
        AUTO_FREE char *start = list;
        const char *joint = words[i + 1] ? ", " : last_joint;
        list = mem_printf("%s%s%s%s", start, i > 0 ? joint : "", prefix, words[i]);
    }
    return list;
}

struct error *refuse_word(const char *taker, const char *const *words, const char *word)
{
    AUTO_FREE char *list = list_words(words, "", " or ");
    if (!word)
        return error_usage("%s takes %s", taker, list);
    struct suggestions near = {.wanted = word};
    for (; *words; words++)
        suggestions_offer(&near, *words);
    AUTO_FREE char *hint = suggestions_text(&near, "");
    return error_usage("%s takes %s, not '%s'%s", taker, list, word, hint);
}

struct error *find_word(const char *option, const char *const *words, const char *word, int *index)
{
    for (int i = 0; words[i]; i++) {
        if (strcmp(words[i], word) == 0) {
            *index = i;
            return NULL;
        }
    }
    AUTO_FREE char *taker = mem_printf("--%s", option);
    return refuse_word(taker, words, word);
}

struct error *find_words(const char *option, const char *const *words, const char *list,
                         unsigned *bits)
{
    AUTO_FREE char *copy = mem_strdup(list);
    for (char *rest = copy; rest;) {
        int index = 0;
        TRY(find_word(option, words, strsep(&rest, ","), &index));
        *bits |= 1U << index;
    }
    return NULL;
}
