#include "cli/arguments.h"
#include "record/link/link.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { CANNOT_RUN = 126, NOT_FOUND = 127 };

static void print_for_systemd(const char *path)
{
    fputs("Environment=\"LD_PRELOAD=", stdout);
    for (; *path; path++) {
        if (strchr("%\\\"", *path))
            putchar(*path == '%' ? '%' : '\\');
        putchar(*path);
    }
    puts("\"");
}

/* Returns only if it fails. */
static struct error *become(char **command, const char *agent, int *status)
{
    const char *others = getenv("LD_PRELOAD");
    AUTO_FREE char *all =
        others && *others ? mem_printf("%s:%s", agent, others) : mem_strdup(agent);
    if (setenv("LD_PRELOAD", all, 1) == 0)
        execvp(command[0], command);
    *status = errno == ENOENT ? NOT_FOUND : CANNOT_RUN;
    return error_errno(errno, "cannot run %s", command[0]);
}

static struct error *run(const struct arguments *arguments, int *status)
{
    bool has_command = arguments->operands.count > 0;
    bool for_systemd = option_given(arguments, "systemd");
    if (has_command && for_systemd)
        return error_usage("give either --systemd or a command, not both");
    AUTO_FREE char *agent = NULL;
    TRY(link_agent_path("libtare-heap.so", &agent));
    if (strpbrk(agent, " :$\n"))
        return error_new("LD_PRELOAD cannot hold a path with a space, a colon or a dollar sign; "
                         "copy %s to another folder and preload it from there",
                         agent);
    if (has_command)
        return become(arguments->operands.items, agent, status);
    if (for_systemd)
        print_for_systemd(agent);
    else
        puts(agent);
    return NULL;
}

static const struct option_spec options[] = {
    {.name = "systemd", .help = "print a line for the [Service] section of a unit"},
    {0},
};

static const struct example examples[] = {
    {"tare preload -- ./server", "Start a service whose heap can be recorded later"},
    {"tare preload --systemd", "The same for a unit of systemd"},
    {"tare record --heap -p 4242 --duration 60", "Later, record its heap for a minute"},
    {0},
};

const struct command preload_command = {
    .name = "preload",
    .summary = "start a service so that tare record --heap -p can attach to it later",
    .usage = "-- COMMAND [ARGUMENT]...\n[--systemd]",
    .description =
        "Runs the command with the heap's agent in LD_PRELOAD. The agent sleeps, with no thread "
        "and no descriptor, until the service's own user or root records it, and sleeps again "
        "afterwards. No tare process stays behind.\n"
        "Without a command, it prints the path to put in LD_PRELOAD.",
    .options = {options},
    .examples = examples,
    .operands = OPERANDS_PROGRAM,
    .run = run,
};
