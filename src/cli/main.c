/* Finds the command and runs it. What an exec would keep of signal dispositions, the environment
 * and descriptors is left as it came, because `record` hands that on to the profiled program. */
#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/help/screen.h"
#include "cli/terminal.h"
#include "record/stand_in.h"
#include "store/library.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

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

/* Otherwise a file could get number 2, and with it every message. Using them still fails, and a
 * command still finds them closed. */
static void reserve_standard_descriptors(void)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++) {
        int wrong_way = fd == STDIN_FILENO ? O_WRONLY : O_RDONLY;
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", wrong_way | O_CLOEXEC) < 0)
            return;
    }
}

static void do_nothing(int number)
{
    (void)number;
}

/* So that a write beyond `ulimit -f` fails like any other. */
static void survive_size_limit(void)
{
    if (signal(SIGXFSZ, do_nothing) == SIG_IGN)
        signal(SIGXFSZ, SIG_IGN);
}

int main(int count, char **words)
{
    if (count < 2) {
        help_overview(stderr);
        return STATUS_WRONG_CALL;
    }
    reserve_standard_descriptors();
    survive_size_limit();
    if (count == 3 && strcmp(words[1], STAND_IN_WORD) == 0)
        return stand_in_run((pid_t)strtol(words[2], NULL, 10));
    store_configure_sqlite();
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
