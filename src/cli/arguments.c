#include "cli/arguments.h"

#include "base/suggest.h"

static struct error *refuse_option(const struct command *command, const char *dashes,
                                   const char *name)
{
    struct suggestions near = {.wanted = name};
    const struct option_spec *spec;
    for (unsigned i = 0; (spec = command_option(command, i)); i++)
        suggestions_offer(&near, spec->name);
    suggestions_offer(&near, help_option.name);
    AUTO_FREE char *hint = suggestions_text(&near, "--");
    return error_usage("unknown option '%s%s'%s", dashes, name, hint);
}

static struct error *find_long(const struct command *command, const char *name,
                               const struct option_spec **spec)
{
    for (unsigned i = 0; (*spec = command_option(command, i)); i++) {
        if (strcmp((*spec)->name, name) == 0)
            return NULL;
    }
    return refuse_option(command, "--", name);
}

static const struct option_spec *find_short(const struct command *command, char letter)
{
    const struct option_spec *spec;
    for (unsigned i = 0; (spec = command_option(command, i)); i++) {
        if (spec->letter == letter)
            break;
    }
    return spec;
}

/* `attached` is a value in the option's own word. Otherwise the next word is taken if need be. */
static struct error *add_option(struct arguments *arguments, const struct option_spec *spec,
                                const char *attached, char ***next)
{
    if (attached && !spec->value)
        return error_usage("--%s takes no value", spec->name);
    int wanted = spec->more_values;
    if (attached || !spec->value || spec->value_is_optional)
        vector_push(&arguments->options, {spec, attached});
    else
        wanted++;
    for (; wanted > 0; wanted--) {
        if (!**next || strcmp(**next, "--") == 0)
            return error_usage("--%s needs %s: %s", spec->name,
                               spec->more_values ? "these values" : "a value", spec->value);
        vector_push(&arguments->options, {spec, *(*next)++});
    }
    return NULL;
}

/* Whether a word would be a value of the option: one of its words, or a size. */
static bool looks_like_value(const struct option_spec *spec, const char *word)
{
    size_t length = strcspn(word, ","), digits = strspn(word, "0123456789.");
    struct choice choice;
    for (unsigned i = 0; option_choice_at(spec, i, &choice); i++) {
        if (strlen(choice.name) == length && strncmp(choice.name, word, length) == 0)
            return true;
    }
    return digits > 0 && !word[digits + strspn(word + digits, "kKmMgGiB")];
}

static struct error *parse_long(struct arguments *arguments, const char *word, char ***next)
{
    const char *end = strchrnul(word, '=');
    AUTO_FREE char *name = mem_printf("%.*s", (int)(end - word), word);
    const struct option_spec *spec;
    TRY(find_long(arguments->command, name, &spec));
    /* Else "--heap all -- ./app" would look for a program named "all". */
    if (spec->value_is_optional && !*end && **next && looks_like_value(spec, **next))
        return error_usage("the value of --%s needs an =, as in --%s=%s; a command of that name "
                           "goes after --",
                           name, name, **next);
    return add_option(arguments, spec, *end ? end + 1 : NULL, next);
}

static struct error *parse_short(struct arguments *arguments, const char *letters, char ***next)
{
    for (const char *at = letters; *at; at++) {
        if (*at == help_option.letter && !at[1]) {
            arguments->wants_help = true;
            break;
        }
        const struct option_spec *spec = find_short(arguments->command, *at);
        if (!spec)
            return refuse_option(arguments->command, "-", letters);
        if (spec->value)
            return add_option(arguments, spec, at[1] ? at + 1 : NULL, next);
        TRY(add_option(arguments, spec, NULL, next));
    }
    return NULL;
}

/* "-- text" is not one: SQL may start with a comment. */
static bool is_option(const char *word)
{
    return word[0] == '-' && word[1] != '\0' && strncmp(word, "-- ", 3) != 0;
}

struct error *arguments_parse(const struct command *command, char **words,
                              struct arguments *arguments)
{
    *arguments = (struct arguments){.command = command, .words = words};
    bool options_ended = false;
    for (char **next = words; *next && !arguments->wants_help;) {
        char *word = *next++;
        if (options_ended || !is_option(word)) {
            vector_push(&arguments->operands, word);
            options_ended |= command->operands == OPERANDS_PROGRAM;
        } else if (strcmp(word, "--") == 0) {
            options_ended = true;
        } else if (strcmp(word, "--help") == 0) {
            arguments->wants_help = true;
        } else if (word[1] == '-') {
            TRY(parse_long(arguments, word + 2, &next));
        } else {
            TRY(parse_short(arguments, word + 1, &next));
        }
    }
    vector_push(&arguments->operands, NULL);
    arguments->operands.count--;
    return NULL;
}

void arguments_free(struct arguments *arguments)
{
    vector_free(&arguments->options);
    vector_free(&arguments->operands);
}

struct error *refuse_operands_from(const struct arguments *arguments, size_t index)
{
    if (index >= arguments->operands.count)
        return NULL;
    return error_usage("unexpected '%s'", arguments->operands.items[index]);
}

struct error *refuse_both(const struct arguments *arguments, const char *one, const char *other)
{
    if (option_given(arguments, one) && option_given(arguments, other))
        return error_usage("--%s and --%s exclude each other", one, other);
    return NULL;
}

const struct given_option *option_last(const struct arguments *arguments, const char *name)
{
    const struct given_option *last = NULL;
    VECTOR_EACH (option, &arguments->options) {
        if (strcmp(option->spec->name, name) == 0)
            last = option;
    }
    return last;
}

bool option_given(const struct arguments *arguments, const char *name)
{
    return option_last(arguments, name);
}

const char *option_given_of(const struct arguments *arguments, const struct option_spec *table)
{
    while (table->name && !option_given(arguments, table->name))
        table++;
    return table->name;
}

const char *option_text(const struct arguments *arguments, const char *name, const char *fallback)
{
    const struct given_option *last = option_last(arguments, name);
    return last && last->value ? last->value : fallback;
}

const char *option_nth(const struct arguments *arguments, const char *name, size_t index)
{
    VECTOR_EACH (option, &arguments->options) {
        if (strcmp(option->spec->name, name) == 0 && index-- == 0)
            return option->value;
    }
    return NULL;
}
