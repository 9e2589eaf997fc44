/* Finds the command and runs it. Signal dispositions, the environment and descriptors are left as
 * they came, because `record` hands them on to the profiled program. */
#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/help/screen.h"
#include "cli/terminal.h"

#include <errno.h>
#include <sqlite3.h>

static struct error *dispatch(char **words, const struct command **command, int *status)
{
    if (strcmp(words[0], "--version") == 0 || strcmp(words[0], "-V") == 0) {
        puts("tare " TARE_VERSION);
        return NULL;
    }
    bool asks_for_help = strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0;
    TRY(command_find(asks_for_help ? "help" : words[0], command));
    words++;
    *command = command_descend(*command, &words);
    AUTO(arguments_free) struct arguments arguments = {0};
    TRY(arguments_parse(*command, words, &arguments));
    if (arguments.wants_help) {
        help_for_command(stdout, *command);
        return NULL;
    }
    if (!(*command)->run)
        return command_refuse_subcommand(*command, arguments.operands.items[0]);
    if ((*command)->operands == OPERANDS_NONE)
        TRY(refuse_operands_from(&arguments, 0));
    return (*command)->run(&arguments, status);
}

static int report_failure(const struct error *error, const struct command *command)
{
    /* The reader has all that it wanted, as in `tare report | head`. */
    if (error->system_errno == EPIPE && !(command && command->operands == OPERANDS_PROGRAM))
        return 0;
    terminal_message("%s", error->message);
    if (!error->wrong_call)
        return STATUS_FAILURE;
    fprintf(stderr, "Try 'tare %s%s--help'.\n", command ? command->name : "", command ? " " : "");
    return STATUS_WRONG_CALL;
}

int main(int count, char **words)
{
    if (count < 2) {
        help_overview(stderr);
        return STATUS_WRONG_CALL;
    }
    /* Keeping count of its memory takes a lock for each allocation. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    const struct command *command = NULL;
    int status = 0;
    struct error *error = dispatch(words + 1, &command, &status);
    terminal_clear_status();
    if (!error)
        error = terminal_flush_output();
    int failure = error ? report_failure(error, command) : 0;
    error_free(error);
    return status ? status : failure;
}
