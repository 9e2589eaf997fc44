/* Command lines as lists of words. Each list ends with NULL and lives in the arena. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vector.h"

typedef VECTOR(char) word_text;

struct word_reader {
    const char *at;
    const char *ends; /* the signs that end a word, outside quotes */
    /* Takes what follows a dollar sign. With NULL that sign stays as it is. */
    void (*expand)(struct word_reader *reader, word_text *word);
    const void *context;
    char open_quote;  /* that the last word left open, if any */
    bool met_special; /* a sign that means something to a shell */
};

/* The word at `reader->at` without its quoting. It moves past it. */
const char *words_read(struct arena *arena, struct word_reader *reader);

/* Splits at blanks, and takes away quotes and backslashes as a shell does. It expands nothing. */
MUST_CHECK struct error *words_split(struct arena *arena, const char *line,
                                     const char *const **words);
/* Whether a shell would do more with the line than split it and run a program. */
bool words_need_shell(const char *line);
/* One list after the other. Either may be NULL. The words themselves are not copied. */
const char *const *words_join(struct arena *arena, const char *const *first,
                              const char *const *second);
size_t words_count(const char *const *words);
/* Whether one of the words is the name, or matches it as a shell's pattern. No words choose all. */
bool words_choose(const char *const *words, const char *name);
