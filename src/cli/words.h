/* Taking a word out of a fixed few, and saying which there are. NULL ends each list of words. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

typedef VECTOR(const char *) word_list;

/* "a, b or c", with `prefix` before each and `last_joint` for " or ". The caller frees it. */
char *list_words(const char *const *words, const char *prefix, const char *last_joint);

/* "TAKER takes a, b or c, not 'd'; did you mean 'c'?". `word` is NULL if none was given. */
MUST_CHECK struct error *refuse_word(const char *taker, const char *const *words, const char *word);
/* Its place among the words, as the value of an option. */
MUST_CHECK struct error *find_word(const char *option, const char *const *words, const char *word,
                                   int *index);
/* Sets bit N for each word N that is in `list`, which has commas between them. */
MUST_CHECK struct error *find_words(const char *option, const char *const *words, const char *list,
                                    unsigned *bits);
