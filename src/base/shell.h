/* Words as they would be typed to a shell. The caller frees the results. */
#pragma once

#include <stddef.h>

char *shell_quote(const char *word);
char *shell_join(char *const *words, size_t count);
