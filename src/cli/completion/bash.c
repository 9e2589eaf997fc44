/* The tables that complete.bash works from. */
#include "cli/commands.h"
#include "cli/completion/completion.h"
#include "cli/completion/values.h"
#include "cli/resources.h"

static void put_choices(FILE *out, choice_list *choices)
{
    struct choice choice;
    for (unsigned i = 0; choices && choices(i, &choice); i++)
        fprintf(out, " %s", choice.name);
}

static void put_operands(FILE *out, const struct command *command)
{
    static const char *const kinds[] = {
        [OPERANDS_FILES] = "file",    [OPERANDS_NONE] = "text",       [OPERANDS_WORDS] = "text",
        [OPERANDS_LINES] = "command", [OPERANDS_PROGRAM] = "program",
    };
    fprintf(out, "_tare_operands['tare %s']='%s", command->name, kinds[command->operands]);
    put_choices(out, command->first_operand);
    for (const struct command *const *each = command->subcommands; each && *each; each++)
        fprintf(out, " %s", command_last_word(*each));
    fputs("'\n", out);
}

static void put_value(FILE *out, const struct command *command, const struct option_spec *spec)
{
    static const char *const kinds[] = {
        [VALUE_TEXT] = "text", [VALUE_FILE] = "file",       [VALUE_FOLDER] = "folder",
        [VALUE_PID] = "pid",   [VALUE_COMMAND] = "command",
    };
    fprintf(out, "_tare_values['tare %s --%s']='%d %s", command->name, spec->name,
            spec->value_is_optional ? 0 : 1 + spec->more_values,
            value_is_list(spec) ? "list" : kinds[value_kind_of(spec)]);
    struct choice choice;
    for (unsigned i = 0; option_choice_at(spec, i, &choice); i++)
        fprintf(out, " %s", choice.name);
    fputs("'\n", out);
    if (spec->letter)
        fprintf(out, "_tare_letters['tare %s -%c']=--%s\n", command->name, spec->letter,
                spec->name);
}

static void put_options(FILE *out, const struct command *command)
{
    const struct option_spec *spec;
    fprintf(out, "_tare_options['tare %s']='--%s", command->name, help_option.name);
    for (unsigned i = 0; (spec = command_option(command, i)); i++)
        fprintf(out, " --%s", spec->name);
    fputs("'\n", out);
    for (unsigned i = 0; (spec = command_option(command, i)); i++) {
        if (spec->value)
            put_value(out, command, spec);
    }
}

void completion_write_bash(FILE *out)
{
    fprintf(out, "%s\n_tare_options['tare']='--help --version'\n_tare_operands['tare']='text",
            cli_complete_bash);
    put_choices(out, command_choices);
    fputs("'\n", out);
    const struct command *command;
    for (unsigned i = 0; (command = command_at(i)); i++) {
        fputc('\n', out);
        put_operands(out, command);
        put_options(out, command);
    }
}
