#include "cli/summary.h"

#include "analysis/registry.h"
#include "base/shell.h"
#include "cli/print/printer.h"

/* The first function that matters and has a name that can be typed; SIZE_MAX if there is none. */
static size_t hottest_named_row(const struct table *table)
{
    enum { LONGEST_TYPED = 60, LEAST_PERCENT = 2 };
    for (size_t row = 0; row < table_rows(table); row++) {
        const struct cell *name = table_named_cell(table, row, "function");
        if (name && name->type == CELL_TEXT && name->size <= LONGEST_TYPED &&
            !strchr("[-", name->text[0]) &&
            table_named_cell(table, row, "self_percent")->real >= LEAST_PERCENT)
            return row;
    }
    return SIZE_MAX;
}

static bool has_unnamed_code(const struct table *table)
{
    for (size_t row = 0; row < table_rows(table); row++) {
        const struct cell *name = table_named_cell(table, row, "function");
        if (name && name->type == CELL_TEXT && name->text[0] == '[' && strstr(name->text, "+0x"))
            return true;
    }
    return false;
}

void summary_add_hints(const char *path, struct report *report)
{
    const struct table *table = &report->table;
    if (table_rows(table) == 0)
        return;
    AUTO_FREE char *safe_path = mem_printf("%s%s", path[0] == '-' ? "./" : "", path);
    AUTO_FREE char *profile = shell_quote(safe_path);
    if (has_unnamed_code(table))
        report_remark(report, REMARK_FOOTNOTE,
                      "Code in brackets has no symbols: install its debug files, then run "
                      "tare symbolize %s",
                      profile);
    report_remark(report, REMARK_FOOTNOTE, "Next: tare report tree %s", profile);
    size_t row = hottest_named_row(table);
    if (row != SIZE_MAX) {
        AUTO_FREE char *name = shell_quote(table_named_cell(table, row, "function")->text);
        bool has_lines = table_named_cell(table, row, "line")->type != CELL_NULL;
        report_remark(report, REMARK_FOOTNOTE, "      tare report %s %s %s",
                      has_lines ? "source" : "callers", name, profile);
    }
    report_remark(report, REMARK_FOOTNOTE, "      tare export --to svg -o flame.svg %s", profile);
}

struct error *summary_print_file(const char *path, FILE *out)
{
    AUTO(snapshot_close) struct snapshot snapshot = {0};
    AUTO(report_free) struct report report = {0};
    struct request request = request_new();
    TRY(snapshot_open(path, &snapshot));
    TRY(analysis_run(analysis_find("summary"), &snapshot, &request, &report));
    summary_add_hints(path, &report);
    /* Unbuffered, it would go out letter by letter, mixed with what other processes print. */
    static char buffer[BUFSIZ];
    if (out == stderr)
        setvbuf(stderr, buffer, _IOFBF, sizeof buffer);
    printer_report(&(struct printer){.out = out, .format = PRINT_TEXT}, &report);
    fflush(out);
    if (out == stderr)
        setvbuf(stderr, NULL, _IONBF, 0);
    return NULL;
}
