#include "cli/help/screen.h"

#include "base/memory.h"
#include "base/text.h"
#include "cli/help/page.h"
#include "cli/terminal.h"

enum {
    PAGE_COLUMNS = 80,
    COMMAND_COLUMNS = 14,
    TERM_COLUMNS = 26,
    MEANING_COLUMNS = 6,
};

/* The cursor is at `indent` already. */
static void print_wrapped(FILE *out, const char *text, int indent)
{
    for (int column = indent; *text; text += strspn(text, " ")) {
        int length = (int)strcspn(text, " ");
        if (column > indent && column + 1 + length > PAGE_COLUMNS)
            column = fprintf(out, "\n%*s", indent, "") - 1;
        column += fprintf(out, "%s%.*s", column > indent ? " " : "", length, text);
        text += length;
    }
    fputc('\n', out);
}

static void print_heading(struct page *page, const char *title)
{
    fputc('\n', page->out);
    terminal_style(page->out, STYLE_BOLD);
    fprintf(page->out, "%s:", title);
    terminal_style(page->out, STYLE_PLAIN);
    fputc('\n', page->out);
}

static void print_usage(struct page *page, const char *command, const char *form)
{
    fprintf(page->out, "  %s %s\n", command, form);
}

static void print_paragraph(struct page *page, const char *text)
{
    fputc('\n', page->out);
    print_wrapped(page->out, text, 0);
}

static void print_beside(FILE *out, const char *term, const char *help, int indent)
{
    /* Long names stand in one column, whether or not a letter comes before them. */
    int column = fprintf(out, "  %s%s", starts_with(term, "--") ? "    " : "", term);
    if (column + 2 > indent) {
        fputc('\n', out);
        column = 0;
    }
    fprintf(out, "%*s", indent - column, "");
    print_wrapped(out, help, indent);
}

static void print_entry(struct page *page, const char *term, const char *help)
{
    print_beside(page->out, term, help, TERM_COLUMNS);
}

static void print_command(struct page *page, const char *name, const char *summary)
{
    print_beside(page->out, name, summary, COMMAND_COLUMNS);
}

static void print_example(struct page *page, const struct example *example)
{
    fprintf(page->out, "  %s\n%*s", example->command, MEANING_COLUMNS, "");
    print_wrapped(page->out, example->meaning, MEANING_COLUMNS);
}

static const struct layout screen = {
    print_heading, print_usage, print_paragraph, print_entry, print_example, .usage_title = "Usage",
};

static void print_summary(FILE *out, const char *summary)
{
    AUTO_FREE char *sentence = page_sentence(summary);
    print_wrapped(out, sentence, 0);
}

void help_overview(FILE *out)
{
    struct layout narrow = screen;
    narrow.entry = print_command;
    print_summary(out, TARE_SUMMARY);
    page_overview(&(struct page){.layout = &narrow, .out = out});
}

void help_for_command(FILE *out, const struct command *command)
{
    print_summary(out, command->summary);
    page_command(&(struct page){.layout = &screen, .out = out}, command);
}
