/* The one table of commands. Each is defined in its cmd_NAME.c. */
#pragma once

#include "cli/command.h"

/* In the order of the help; NULL ends it. */
extern const struct command *const commands[];

MUST_CHECK struct error *command_find(const char *name, const struct command **command);
choice_list command_choices;

/* Each command and then its subcommands, one by one; NULL past the end. */
const struct command *command_at(unsigned index);
