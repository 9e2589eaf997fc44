/* Running a user's SQL and printing its results, at once or in an interactive shell. */
#pragma once

#include "cli/print/printer.h"
#include "store/sql.h"

/* `script` is SQL, or one of the shell's dot commands. */
MUST_CHECK struct error *shell_run_script(sqlite3 *db, const char *script,
                                          enum print_format format);
/* Returns when the user leaves. */
MUST_CHECK struct error *shell_interact(sqlite3 *db, enum print_format format);
