#include "cli/command.h"

#include "base/memory.h"
#include "base/text.h"
#include "cli/words.h"

const struct option_spec help_option = {.name = "help", .letter = 'h', .help = "show this help"};

const struct option_spec *command_option(const struct command *command, unsigned index)
{
    for (size_t table = 0; table < COUNT_OF(command->options); table++) {
        for (const struct option_spec *spec = command->options[table]; spec && spec->name; spec++) {
            if (index-- == 0)
                return spec;
        }
    }
    return NULL;
}

const struct option_spec *option_in_table(const struct option_spec *table, const char *name)
{
    while (table->name && strcmp(table->name, name) != 0)
        table++;
    return table->name ? table : NULL;
}

bool option_choice_at(const struct option_spec *spec, unsigned index, struct choice *choice)
{
    if (spec->choices)
        return spec->choices(index, choice);
    *choice = (struct choice){.name = spec->words ? spec->words[index] : NULL};
    return choice->name;
}

const char *command_last_word(const struct command *command)
{
    const char *space = strrchr(command->name, ' ');
    return space ? space + 1 : command->name;
}

char *command_joined_name(const char *prefix, const struct command *command)
{
    char *name = mem_printf("%s %s", prefix, command->name);
    for (char *space; (space = strchr(name, ' '));)
        *space = '-';
    return name;
}

static bool takes_next_word(const struct command *command, const char *option)
{
    const struct option_spec *spec;
    for (unsigned i = 0; (spec = command_option(command, i)); i++) {
        if (strcmp(option + strlen("--"), spec->name) == 0)
            return spec->value && !spec->value_is_optional;
    }
    return false;
}

const struct command *command_descend(const struct command *command, char ***words)
{
    char **operand = *words;
    while (*operand && starts_with(*operand, "--") && (*operand)[strlen("--")])
        operand += 1 + (operand[1] && takes_next_word(command, *operand));
    for (const struct command *const *each = command->subcommands; *operand && each && *each;
         each++) {
        if (strcmp(command_last_word(*each), *operand) != 0)
            continue;
        memmove(*words + 1, *words, (size_t)(operand - *words) * sizeof *operand);
        ++*words;
        return *each;
    }
    return command;
}

struct error *command_refuse_subcommand(const struct command *command, const char *word)
{
    AUTO_VECTOR word_list names = {0};
    for (const struct command *const *each = command->subcommands; *each; each++)
        vector_push(&names, command_last_word(*each));
    vector_push(&names, NULL);
    return refuse_word(command->name, names.items, word);
}
