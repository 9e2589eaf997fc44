#include "cli/hints.h"

#include "analysis/resources.h"
#include "analysis/source_file.h"
#include "base/shell.h"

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

struct hints {
    struct report *report;
    const char *profile; /* as it is typed */
    int count;
};

static void add_hint(struct hints *hints, const char *command)
{
    report_remark(hints->report, REMARK_FOOTNOTE, "%s tare %s %s",
                  hints->count++ ? "     " : "Next:", command, hints->profile);
}

/* Debug files give lines to libraries whose source is not installed. */
static bool has_source(const struct table *table, size_t row, const char *folder)
{
    const struct cell *file = table_named_cell(table, row, "file");
    return table_named_cell(table, row, "line")->type != CELL_NULL && file->type == CELL_TEXT &&
           source_file_is_at_hand(file->text, folder);
}

/* `folder` is where the program ran, or NULL. */
static void hint_at_samples(struct hints *hints, const char *folder)
{
    const struct table *table = &hints->report->table;
    add_hint(hints, "report tree");
    size_t row = hottest_named_row(table);
    if (row != SIZE_MAX) {
        AUTO_FREE char *name = shell_quote(table_named_cell(table, row, "function")->text);
        AUTO_FREE char *command =
            mem_printf("report %s %s", has_source(table, row, folder) ? "source" : "callers", name);
        add_hint(hints, command);
    }
    add_hint(hints, "export --to svg -o flame.svg");
}

static struct error *hint_at_views(const struct snapshot *snapshot, struct hints *hints)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(snapshot->db, analysis_available_views_sql, &row));
    while (sql_next_row(row, &error)) {
        AUTO_FREE char *command = mem_printf("report %s", sql_column_text(row, 0));
        add_hint(hints, command);
    }
    return error;
}

static char *typed_path(const char *path)
{
    AUTO_FREE char *safe_path = mem_printf("%s%s", path[0] == '-' && path[1] ? "./" : "", path);
    return shell_quote(safe_path);
}

void hints_for_devices(struct profile_paths paths, struct report *report)
{
    AUTO_FREE char *profile =
        paths.count == 1 ? typed_path(paths.items[0]) : mem_strdup("INPUT...");
    struct hints hints = {report, profile, 0};
    VECTOR_EACH (command, &report->next_commands)
        add_hint(&hints, *command);
}

struct error *hints_for_summary(struct snapshot *snapshot, struct profile_paths paths,
                                struct report *report)
{
    AUTO_FREE char *profile = typed_path(paths.items[0]);
    if (has_unnamed_code(&report->table)) {
        /* What was imported on the way has no file that names could be added to. */
        bool is_temporary = !is_profile_file(paths, snapshot);
        report_remark(report, REMARK_FOOTNOTE,
                      "Code in brackets has no symbols: install its debug files, then run "
                      "tare %s %s%s",
                      is_temporary ? "import" : "symbolize", profile,
                      is_temporary ? " && tare symbolize" : "");
    }
    struct hints hints = {report, profile, 0};
    const char *folder;
    TRY(snapshot_metadata(snapshot, "cwd", &folder));
    if (table_rows(&report->table) > 0)
        hint_at_samples(&hints, folder);
    return hint_at_views(snapshot, &hints);
}
