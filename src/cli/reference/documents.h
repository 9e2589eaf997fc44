/* The documents that the build makes from the table of commands. */
#pragma once

#include "cli/command.h"

#include <stdio.h>

/* "tare-bench-history", or for NULL "tare". The caller frees it. */
char *man_page_name(const struct command *command);
/* Of the command, or for NULL of tare itself. */
void man_page_write(const struct command *command, FILE *out);

/* docs/cli.md */
void markdown_write(FILE *out);

/* A line for each command, option, word of a value, route and variable: what tests/compatibility
 * holds later versions to. */
void promises_write(FILE *out);
