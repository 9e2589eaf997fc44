#include "base/shell.h"

#include "base/memory.h"
#include "base/text_stream.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

char *shell_quote(const char *word)
{
    bool is_plain = *word != '\0';
    for (const char *at = word; *at; at++)
        is_plain &= isalnum((unsigned char)*at) || strchr("_-+=.,/:@%", *at);
    if (is_plain)
        return mem_strdup(word);
    char *quoted = mem_alloc(strlen(word) + 1, sizeof "'\\''"), *end = stpcpy(quoted, "'");
    for (; *word; word++)
        end = *word == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, word, 1);
    *end = '\'';
    return quoted;
}

char *shell_join(char *const *words, size_t count)
{
    char *line = NULL;
    FILE *stream = text_stream_open(&line, NULL);
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *quoted = shell_quote(words[i]);
        fprintf(stream, "%s%s", i > 0 ? " " : "", quoted);
    }
    fclose(stream);
    return line;
}
