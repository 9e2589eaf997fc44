#include "cli/importing.h"

#include "analysis/warnings.h"
#include "base/quantity.h"
#include "cli/resources.h"
#include "cli/shared_options.h"
#include "cli/terminal.h"
#include "import/import.h"

static struct error *name_absent_tables(sqlite3 *db)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(db, cli_absent_tables_sql, &row));
    while (sql_next_row(row, &error))
        terminal_message("optional tables that are missing from %s%s: %s", sql_column_text(row, 0),
                         sqlite3_column_int64(row, 1) > 1 ? " and others" : "",
                         sql_column_text(row, 2));
    return error;
}

struct error *import_operands(const struct arguments *arguments, const char *verb, const char *noun)
{
    const char *output;
    TRY(read_profile_output(arguments, &output));
    TRY(import_files(output, arguments->operands.items, arguments->operands.count));

    AUTO(snapshot_close) struct snapshot snapshot = {0};
    AUTO(report_free) struct report report = {0};
    TRY(snapshot_open(output, &snapshot));
    TRY(warnings_add(&snapshot, &report));
    int64_t files;
    TRY(sql_integer(snapshot.db, "SELECT count(*) FROM source", &files));
    terminal_message("%s %s %s%s into %s", verb, format_count(files).text, noun,
                     files == 1 ? "" : "s", output);
    TRY(name_absent_tables(snapshot.db));
    print_remarks_aside(&report);
    return NULL;
}
