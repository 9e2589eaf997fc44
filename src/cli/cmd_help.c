#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/help/screen.h"

static struct error *run(const struct arguments *arguments, int *status)
{
    (void)status;
    if (arguments->operands.count == 0) {
        help_overview(stdout);
        return NULL;
    }
    const struct command *command;
    TRY(command_find(arguments->operands.items[0], &command));
    char **rest = arguments->operands.items + 1;
    command = command_descend(command, &rest);
    if (*rest && command->subcommands)
        return command_refuse_subcommand(command, *rest);
    help_for_command(stdout, command);
    return NULL;
}

static const struct example examples[] = {
    {"tare help report", "Show the views and options of tare report"},
    {0},
};

const struct command help_command = {
    .name = "help",
    .summary = "show the commands, or the options of one",
    .usage = "[COMMAND [SUBCOMMAND]]",
    .examples = examples,
    .operands = OPERANDS_WORDS,
    .first_operand = command_choices,
    .run = run,
};
