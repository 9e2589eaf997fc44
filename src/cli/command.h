/* What a command is. Parsing, help, man pages, the reference and completions are all made from
 * these descriptions. */
#pragma once

#include "base/error.h"

enum {
    STATUS_FAILURE = 1, /* or a missed threshold */
    STATUS_WRONG_CALL = 2,
};

/* A word that an operand or a value can be, such as a view of `report`. */
struct choice {
    const char *name;
    const char *operand;        /* how help names what follows it, if anything does */
    const char *help;           /* may be NULL, as may the rest */
    const char *const *options; /* the names of those that are for this choice; NULL ends them */
    const char *const *keys;    /* what its --by takes; NULL ends them */
};

/* False past the end. */
typedef bool choice_list(unsigned index, struct choice *choice);

struct option_spec {
    const char *name; /* without the dashes; every option has one. NULL ends a table. */
    /* How help names its value; NULL for a switch. Completions know FILE, FOLDER, PID and COMMAND,
     * also among others as in "FILE|URL", and take an ending of ",..." for a list. */
    const char *value;
    const char *help;
    /* The words that the value can be, in one of two forms. NULL ends the first. */
    const char *const *words;
    choice_list *choices;
    const char *heading;    /* help starts a list of this title here, to the end of the table */
    char letter;            /* 0 if it has no short form */
    int more_values;        /* words after its value; option_nth() gives them all in turn */
    bool repeats;           /* every use counts; otherwise the last one does */
    bool touches_files;     /* so the viewer's server takes it from no request */
    bool value_is_optional; /* then it is only ever given as --name=VALUE */
};

struct example {
    const char *command; /* NULL ends a table */
    const char *meaning;
};

enum operand_kind {
    OPERANDS_FILES,
    OPERANDS_NONE,
    OPERANDS_WORDS,   /* names, of which none is a file's */
    OPERANDS_LINES,   /* each is a whole command line */
    OPERANDS_PROGRAM, /* the first ends the options, and starts another program's command line */
};

struct arguments;

struct command {
    const char *name;
    const char *summary;     /* one line, in lower case, with no full stop */
    const char *usage;       /* what follows "tare NAME"; one form a line */
    const char *description; /* paragraphs, one a line; help wraps them. May be NULL. */
    const struct option_spec *options[6]; /* tables, so that commands can share one */
    const struct example *examples;

    enum operand_kind operands;
    choice_list *first_operand; /* if it can be one of some words */

    /* An optional list for the help, such as the views of `report`. */
    const char *choices_title;
    choice_list *choices;

    /* Commands with names such as "bench history". NULL ends the list, which may be NULL. */
    const struct command *const *subcommands;

    /* `*status` starts as 0 and becomes tare's exit status. With an error, which main prints, a
     * status left at 0 becomes 1, or 2 for a wrong call. NULL if it only has subcommands. */
    struct error *(*run)(const struct arguments *arguments, int *status);
};

/* Every command has it, without naming it in its tables. */
extern const struct option_spec help_option;

/* The command's options, one by one; NULL past the end. */
const struct option_spec *command_option(const struct command *command, unsigned index);
/* NULL if the table has none of this name. */
const struct option_spec *option_in_table(const struct option_spec *table, const char *name);
/* The words that its value can be, one by one; false past the end. */
bool option_choice_at(const struct option_spec *spec, unsigned index, struct choice *choice);

/* "history" of "bench history". */
const char *command_last_word(const struct command *command);
/* "PREFIX-bench-history". The caller frees it. */
char *command_joined_name(const char *prefix, const struct command *command);

/* If the first operand among `*words` names a subcommand, takes it out of them and returns that.
 * Otherwise returns `command`. */
const struct command *command_descend(const struct command *command, char ***words);
/* The error for a word that names none of its subcommands, or for NULL in place of one. */
MUST_CHECK struct error *command_refuse_subcommand(const struct command *command, const char *word);
