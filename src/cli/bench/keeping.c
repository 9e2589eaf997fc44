#include "cli/bench/keeping.h"

#include "cli/terminal.h"
#include "cli/words.h"

const struct option_spec bench_keeping_options[] = {
    DATABASE_OPTION,
    {.name = "no-db", .help = "keep no runs in any database"},
    {.name = "tag",
     .value = "TEXT",
     .help = "keep this with the runs, such as a commit or a branch"},
    {0},
};

struct error *bench_read_address(const struct arguments *arguments, struct address *address)
{
    TRY(address_parse(option_text(arguments, "db", NULL), address));
    if (address->password && option_given(arguments, "db"))
        terminal_warning("other users can see a password on the command line: put it in MYSQL_PWD "
                         "or ~/.my.cnf");
    return NULL;
}

struct error *bench_read_modes(const struct arguments *arguments, unsigned *modes)
{
    *modes = option_given(arguments, "mode") ? 0 : BENCH_ALL_MODES;
    const char *list;
    for (size_t i = 0; (list = option_nth(arguments, "mode", i)); i++)
        TRY(find_words("mode", bench_mode_names, list, modes));
    return NULL;
}

static void warn(const char *text)
{
    terminal_warning("%s", text);
}

struct error *keeping_start(const struct arguments *arguments, struct keeping *keeping)
{
    if (option_given(arguments, "no-db"))
        return refuse_both(arguments, "db", "no-db");
    struct keeper_wish wish = {&keeping->address, option_text(arguments, "tag", NULL), warn};
    struct error *error = bench_read_address(arguments, &keeping->address);
    if (!error)
        error = keeper_open(&wish, &keeping->keeper);
    if (!error)
        return NULL;
    bool is_usual = keeping->address.is_usual;
    address_free(&keeping->address);
    if (!is_usual)
        return error;
    /* Nobody asked for a database, so timing goes on without one. */
    terminal_warning("the runs are not kept (see --db and --no-db): %s", error->message);
    error_free(error);
    return NULL;
}

static struct error *keep_run(void *keeper, const struct bench_entry *entry,
                              const struct bench_run *run)
{
    keeper_add(keeper, &entry->series, run);
    return NULL;
}

void keeping_attach(const struct keeping *keeping, struct bench_plan *plan)
{
    plan->on_run = keeping->keeper ? keep_run : NULL;
    plan->context = keeping->keeper;
}

struct error *keeping_finish(struct keeping *keeping)
{
    struct error *error = keeping->keeper ? keeper_finish(TAKE(keeping->keeper)) : NULL;
    address_free(&keeping->address);
    return error;
}
