/* Help as --help prints it. */
#pragma once

#include "cli/command.h"

#include <stdio.h>

void help_overview(FILE *out);
void help_for_command(FILE *out, const struct command *command);
