#include "base/quantity.h"
#include "bench/database/transfer.h"
#include "cli/bench/keeping.h"
#include "cli/terminal.h"

static const struct option_spec options[] = {
    {.name = "db", .value = "FILE|URL", .help = "send only what was meant for this database"},
    {.name = "all", .help = "send all that waits to --db, whichever database it was meant for"},
    {.name = "from", .value = "FILE|URL", .help = "copy the runs of this database to --db instead"},
    {0},
};

static void tell(const struct address *to, struct transfer_counts counts)
{
    AUTO_FREE char *known =
        counts.known ? mem_printf(" (%s more were there already)", format_count(counts.known).text)
                     : mem_strdup("");
    terminal_message("sent %s run%s to %s%s", format_count(counts.added).text,
                     counts.added == 1 ? "" : "s", to->name, known);
}

static struct error *send_waiting(const char *meant_for, const struct address *to)
{
    struct transfer_counts counts = {0};
    TRY(transfer_outbox(meant_for, to, &counts));
    tell(to, counts);
    return NULL;
}

static struct error *copy(const char *source, const struct address *to)
{
    AUTO(address_free) struct address from;
    struct transfer_counts counts = {0};
    TRY(address_parse(source, &from));
    TRY(transfer_copy(&from, to, &counts));
    tell(to, counts);
    return NULL;
}

/* One server that is down does not hold up the others. `usual` may have a password. */
static struct error *send_everywhere(const struct address *usual, int *status)
{
    AUTO(row_list_free) row_list waiting = {0};
    TRY(transfer_waiting(&waiting));
    if (waiting.count == 0)
        terminal_message("no runs are waiting");
    VECTOR_EACH (row, &waiting) {
        const char *name = row_text(row, "destination");
        AUTO(address_free) struct address to;
        struct error *error = address_parse(name, &to);
        if (!error)
            error = send_waiting(name, strcmp(usual->name, name) == 0 ? usual : &to);
        if (error) {
            terminal_message("%s; the runs go on waiting", error->message);
            *status = STATUS_FAILURE;
        }
        error_free(error);
    }
    return NULL;
}

static struct error *tell_of_rest(void)
{
    AUTO(row_list_free) row_list waiting = {0};
    TRY(transfer_waiting(&waiting));
    VECTOR_EACH (row, &waiting)
        terminal_message("runs that wait for %s: %s; --all sends them here",
                         row_text(row, "destination"), format_count(row_number(row, "count")).text);
    return NULL;
}

static struct error *run(const struct arguments *arguments, int *status)
{
    AUTO(address_free) struct address to = {0};
    bool wants_all = option_given(arguments, "all");
    TRY(refuse_both(arguments, "all", "from"));
    TRY(bench_read_address(arguments, &to));
    if (option_given(arguments, "from"))
        return copy(option_text(arguments, "from", NULL), &to);
    if (!wants_all && !option_given(arguments, "db"))
        return send_everywhere(&to, status);
    TRY(send_waiting(wants_all ? NULL : to.name, &to));
    return tell_of_rest();
}

static const struct example examples[] = {
    {"tare bench send", "Send the runs that were made while a server was down"},
    {"tare bench send --from laptop.db --db mysql://ci@db.example/benchmarks",
     "Add a file's runs to the team's"},
    {0},
};

const struct command bench_send_command = {
    .name = "bench send",
    .summary = "send the runs that could not be stored when they were made",
    .usage = "[--db FILE|URL [--all]]\n--from FILE|URL [--db FILE|URL]",
    .description = "A run arrives once, however often it is sent.",
    .options = {options},
    .examples = examples,
    .operands = OPERANDS_NONE,
    .run = run,
};
