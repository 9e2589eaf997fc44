#include "base/memory.h"
#include "cli/commands.h"
#include "cli/help/page.h"
#include "cli/reference/documents.h"

#include <string.h>

static void put_escaped(FILE *out, const char *text, const char *marks)
{
    for (; *text; text++)
        fprintf(out, "%s%c", strchr(marks, *text) ? "\\" : "", *text);
}

static void put_text(FILE *out, const char *text)
{
    put_escaped(out, text, "\\`*<[|~$");
}

static void put_heading(struct page *page, const char *title)
{
    fprintf(page->out, "\n### %s\n", title);
}

static void put_usage(struct page *page, const char *command, const char *form)
{
    fprintf(page->out, "%s    %s %s\n", page->items == 0 ? "\n" : "", command, form);
}

static void put_paragraph(struct page *page, const char *text)
{
    fputc('\n', page->out);
    put_text(page->out, text);
    fputc('\n', page->out);
}

static void put_entry(struct page *page, const char *term, const char *help)
{
    fputs(page->items == 0 ? "\n| | |\n|---|---|\n| `" : "| `", page->out);
    put_escaped(page->out, term, "|");
    fputs("` | ", page->out);
    put_text(page->out, help);
    fputs(" |\n", page->out);
}

static void put_example(struct page *page, const struct example *example)
{
    put_entry(page, example->command, example->meaning);
}

static const struct layout markdown = {
    put_heading, put_usage, put_paragraph, put_entry, put_example, .usage_title = "Usage",
};

static void put_links(FILE *out)
{
    for (const struct command *const *command = commands; *command; command++)
        fprintf(out, "%s[%s](#tare-%s)", command == commands ? "\n" : ",\n", (*command)->name,
                (*command)->name);
    fputc('\n', out);
}

static void put_title(struct page *page, const char *name, const char *summary)
{
    AUTO_FREE char *sentence = page_sentence(summary);
    fprintf(page->out, "\n## tare%s%s\n", *name ? " " : "", name);
    put_paragraph(page, sentence);
}

void markdown_write(FILE *out)
{
    struct page page = {.layout = &markdown, .out = out};
    fputs("<!-- scripts/reference writes this file from the table of commands in src/cli. -->\n"
          "# Commands\n\n"
          "`tare help COMMAND` and `man tare-COMMAND` say the same as this page.\n",
          out);
    put_links(out);
    put_title(&page, "", TARE_SUMMARY);
    page_overview(&page);
    page_conventions(&page);
    const struct command *command;
    for (unsigned i = 0; (command = command_at(i)); i++) {
        put_title(&page, command->name, command->summary);
        page_command(&page, command);
    }
}
