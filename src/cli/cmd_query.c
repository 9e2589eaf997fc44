#include "analysis/query/query.h"
#include "base/input.h"
#include "cli/query/shell.h"
#include "cli/shared_options.h"
#include "record/link/link.h"

#include <unistd.h>

enum { SCRIPT_LIMIT = 64 << 20 };

static const struct option_spec options[] = {
    {.name = "extension",
     .help = "print the path of the library that gives sqlite3 and Python the same functions"},
    {0},
};

static struct error *print_extension(const struct arguments *arguments)
{
    if (arguments->operands.count > 0)
        return error_usage("--extension takes no profile");
    AUTO_FREE char *path = NULL;
    struct error *error = link_agent_path("libtare-sqlite.so", &path);
    if (error) {
        error_free(error);
        return error_new("this build of tare has no lib/tare/libtare-sqlite.so");
    }
    puts(path);
    return NULL;
}

/* Lines may end in any way. A comment ends only at LF. */
static struct error *read_script(char **script)
{
    AUTO(input_close) struct input input = {0};
    TRY(input_open("-", &input));
    AUTO_VECTOR VECTOR(char) text = {0};
    for (struct input_line line; input_read_line(&input, &line);) {
        if (text.count + line.size > SCRIPT_LIMIT)
            return error_new("the SQL on standard input is over the limit of %d bytes",
                             SCRIPT_LIMIT);
        if (memchr(line.text, '\0', line.size))
            return error_new("standard input is binary, not SQL");
        vector_append(&text, line.text, line.size);
        vector_push(&text, '\n');
    }
    TRY(TAKE(input.error));
    if (input.is_cut_short)
        return error_new("the SQL on standard input is cut short");
    vector_push(&text, '\0');
    *script = TAKE(text.items);
    return NULL;
}

static struct error *run(const struct arguments *arguments, int *status)
{
    (void)status;
    if (option_given(arguments, "extension"))
        return print_extension(arguments);
    char *const *operands = arguments->operands.items;
    enum print_format format;
    TRY(read_format(arguments, &format));
    if (arguments->operands.count > 2)
        return error_usage("unexpected '%s'; put the SQL in quotes", operands[2]);
    if (arguments->operands.count == 1 && strchr(operands[0], ' ') &&
        access(operands[0], F_OK) != 0)
        return error_usage("there is no file '%s'; name the profile before the SQL", operands[0]);
    if (operands[0] && strcmp(operands[0], "-") == 0 &&
        (!operands[1] || strcmp(operands[1], "-") == 0))
        return error_usage("standard input cannot be both the profile and the SQL");

    AUTO_DATABASE sqlite3 *db = NULL;
    AUTO(report_free) struct report report = {0};
    AUTO(snapshot_close) struct snapshot snapshot = {0};
    struct profile_paths first = {read_profile_paths(arguments, 0).items, 1};
    TRY(open_any_profile(first, IMPORT_FOR_SQL, &snapshot));
    TRY(query_open(&snapshot, &db, &report));
    print_remarks_aside(&report);
    if (arguments->operands.count == 2 && strcmp(operands[1], "-") != 0)
        return shell_run_script(db, operands[1], format);
    if (isatty(STDIN_FILENO))
        return shell_interact(db, format);
    AUTO_FREE char *script = NULL;
    TRY(read_script(&script));
    return shell_run_script(db, script, format);
}

static const struct example examples[] = {
    {"tare query profile.tare", "Start the shell"},
    {"tare query profile.tare 'SELECT name, value FROM stats'", "See what was lost or estimated"},
    {"tare query --csv profile.tare < threads.sql", "Run a script for a spreadsheet"},
    {0},
};

const struct command query_command = {
    .name = "query",
    .summary = "run SQL on a profile",
    .usage = "[--json|--csv] [PROFILE [SQL]]\n--extension",
    .description = "Without SQL, it reads statements from standard input, or starts a shell on a "
                   "terminal. The profile is never changed; temporary tables and views are "
                   "allowed. '.tables' lists what there is, Perfetto's tables among them.",
    .options = {format_options, options},
    .examples = examples,
    .run = run,
};
