#include "cli/query/shell.h"

#include "analysis/query/query.h"
#include "analysis/resources.h"
#include "cli/query/editor.h"
#include "cli/resources.h"
#include "cli/terminal.h"

#include <ctype.h>
#include <signal.h>

enum { STEPS_BETWEEN_CHECKS = 1000 };

static const char blanks[] = " \t\r\n";
static volatile sig_atomic_t is_interrupted;

static struct error *print_page(void *printer, const struct table *page, bool continues)
{
    printer_table(printer, page, continues);
    if (is_interrupted) {
        clearerr(stdout);
        return error_new("the query was cancelled");
    }
    return terminal_flush_output();
}

static struct error *run_sql(sqlite3 *db, const char *statements, enum print_format format)
{
    struct printer printer = {.out = stdout, .format = format, .shows_null = true};
    struct error *error = query_run(db, statements, print_page, &printer);
    /* A failed query must not look like one that found nothing. */
    if (error && printer.rows == 0)
        printer.format = PRINT_TEXT;
    printer_finish(&printer);
    return error;
}

static void print_lines(const char *text)
{
    while (*text) {
        int length = (int)strcspn(text, "\n");
        AUTO_FREE char *line = mem_printf("%.*s", length, text);
        terminal_write(stdout, line, 0);
        putchar('\n');
        text += length + (text[length] == '\n');
    }
}

static struct error *print_schema(sqlite3 *db, const char *pattern)
{
    if (sqlite3_strlike(pattern, "experimental_flamegraph", 0) == 0)
        print_lines(analysis_flamegraph_columns_sql);
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(db, cli_schema_sql, &row));
    sqlite3_bind_text(row, 1, pattern, -1, SQLITE_STATIC);
    while (sql_next_row(row, &error))
        print_lines(sql_column_text(row, 0));
    return error;
}

static bool is_dot_command(const char *script)
{
    return script[strspn(script, blanks)] == '.';
}

static struct error *run_dot_command(sqlite3 *db, const char *line, enum print_format format,
                                     bool *leaves)
{
    AUTO_FREE char *words = mem_strdup(line);
    char *rest;
    const char *name = strtok_r(words, " \t\r\n;", &rest);
    const char *operand = strtok_r(NULL, " \t\r\n;", &rest);
    if (strcmp(name, ".tables") == 0)
        return run_sql(db, cli_tables_sql, format);
    if (strcmp(name, ".schema") == 0)
        return print_schema(db, operand ? operand : "%");
    if (strcmp(name, ".help") == 0)
        fputs(cli_shell_help, stdout);
    else if (strcmp(name, ".quit") == 0 || strcmp(name, ".exit") == 0)
        *leaves = true;
    else
        return error_new("unknown command '%s'; .help lists them", name);
    return NULL;
}

struct error *shell_run_script(sqlite3 *db, const char *script, enum print_format format)
{
    bool leaves;
    return is_dot_command(script) ? run_dot_command(db, script, format, &leaves)
                                  : run_sql(db, script, format);
}

static void note_interruption(int number)
{
    (void)number;
    is_interrupted = true;
}

static int check_interruption(void *unused)
{
    (void)unused;
    return is_interrupted;
}

/* Without SA_RESTART a signal ends the wait for a line; with it, output survives one. */
static void catch_interruptions(int flags)
{
    sigaction(SIGINT, &(struct sigaction){.sa_handler = note_interruption, .sa_flags = flags},
              NULL);
}

/* Whether it holds nothing but blanks and line comments. */
static bool is_blank(const char *text)
{
    for (text += strspn(text, blanks); text[0] == '-' && text[1] == '-';
         text += strspn(text, blanks))
        text = strchrnul(text, '\n');
    return !*text;
}

/* A dot command or whole statements; "" if it was cancelled, and NULL at the end of input. */
static char *read_entry(struct editor *editor)
{
    AUTO_FREE char *entry = mem_strdup("");
    catch_interruptions(0);
    do {
        is_interrupted = false;
        const char *line = editor_read(editor, *entry ? "  ... " : "tare> ");
        if (!line) {
            putchar('\n');
            return is_interrupted ? mem_strdup("") : NULL;
        }
        AUTO_FREE char *start = entry;
        entry = mem_printf("%s%s", start, line);
        if (is_blank(entry))
            *entry = '\0';
    } while (!is_dot_command(entry) && !sqlite3_complete(entry));
    for (size_t length = strlen(entry); length > 0 && isspace((unsigned char)entry[length - 1]);)
        entry[--length] = '\0';
    editor_remember(editor, entry);
    return TAKE(entry);
}

struct error *shell_interact(sqlite3 *db, enum print_format format)
{
    struct editor *editor = editor_open();
    sqlite3_progress_handler(db, STEPS_BETWEEN_CHECKS, check_interruption, NULL);
    puts("Enter SQL, ending in \";\". .help tells more, and .quit leaves.");
    for (bool leaves = false; !leaves;) {
        AUTO_FREE char *entry = read_entry(editor);
        if (!entry)
            break;
        catch_interruptions(SA_RESTART);
        struct error *error = is_dot_command(entry) ? run_dot_command(db, entry, format, &leaves)
                                                    : run_sql(db, entry, format);
        fflush(stdout);
        if (error)
            terminal_message("%s", error->message);
        error_free(error);
    }
    editor_close(editor);
    return NULL;
}
