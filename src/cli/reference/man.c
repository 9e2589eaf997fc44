#include "base/memory.h"
#include "cli/commands.h"
#include "cli/help/page.h"
#include "cli/reference/documents.h"

#include <ctype.h>
#include <string.h>

/* Left alone, roff makes typographic marks of some of these, which a shell does not take. */
static const char *escape_of(char letter)
{
    switch (letter) {
    case '\\':
        return "\\e";
    case '-':
        return "\\-";
    case '\'':
        return "\\(aq";
    case '"':
        return "\\(dq";
    case '`':
        return "\\(ga";
    case '^':
        return "\\(ha";
    case '~':
        return "\\(ti";
    default:
        return NULL;
    }
}

static void put_escaped(FILE *out, const char *text, size_t length)
{
    for (const char *at = text; at < text + length; at++) {
        if (escape_of(*at))
            fputs(escape_of(*at), out);
        else
            fputc(*at, out);
    }
}

static void put_line(FILE *out, const char *text)
{
    fputs(text[0] == '.' ? "\\&" : "", out);
    put_escaped(out, text, strlen(text));
    fputc('\n', out);
}

/* What is typed as it stands is bold, and what stands for something else is in italics. */
static void put_syntax(FILE *out, const char *text)
{
    static const char marks[] = " []()|=,.'/";
    fputs("\\&", out);
    while (*text) {
        size_t length = strspn(text, marks);
        put_escaped(out, text, length);
        text += length;
        length = strcspn(text, marks);
        if (length > 0) {
            fputs(isupper((unsigned char)*text) ? "\\fI" : "\\fB", out);
            put_escaped(out, text, length);
            fputs("\\fR", out);
        }
        text += length;
    }
    fputc('\n', out);
}

static void put_capitals(FILE *out, const char *text)
{
    for (; *text; text++)
        put_escaped(out, &(char){(char)toupper((unsigned char)*text)}, 1);
}

static void put_heading(struct page *page, const char *title)
{
    fputs(".SH \"", page->out);
    put_capitals(page->out, title);
    fputs("\"\n", page->out);
}

static void put_usage(struct page *page, const char *command, const char *form)
{
    AUTO_FREE char *line = mem_printf("%s %s", command, form);
    fputs(page->items > 0 ? ".br\n" : "", page->out);
    put_syntax(page->out, line);
}

static void put_paragraph(struct page *page, const char *text)
{
    fputs(page->items > 0 ? ".PP\n" : "", page->out);
    put_line(page->out, text);
}

static void put_entry(struct page *page, const char *term, const char *help)
{
    fputs(".TP 12n\n", page->out);
    put_syntax(page->out, term);
    put_line(page->out, help);
}

static void put_example(struct page *page, const struct example *example)
{
    AUTO_FREE char *meaning = mem_printf("%s:", example->meaning);
    put_paragraph(page, meaning);
    fputs(".IP\n.B\n", page->out);
    put_line(page->out, example->command);
}

static const struct layout roff = {
    put_heading, put_usage, put_paragraph, put_entry, put_example, "Synopsis", "Description",
};

char *man_page_name(const struct command *command)
{
    return command ? command_joined_name("tare", command) : mem_strdup("tare");
}

static void put_reference(struct page *page, const struct command *command)
{
    AUTO_FREE char *name = man_page_name(command);
    fputs(page->items++ > 0 ? ",\n\\fB" : "\\fB", page->out);
    put_escaped(page->out, name, strlen(name));
    fputs("\\fR(1)", page->out);
}

/* tare(1), and the other commands of the same first word; in tare(1) itself, all commands. */
static void put_references(struct page *page, const struct command *command)
{
    page_heading(page, "See also");
    if (command)
        put_reference(page, NULL);
    const struct command *other;
    for (unsigned i = 0; (other = command_at(i)); i++) {
        size_t length = strcspn(other->name, " ");
        if (!command || (other != command && strncmp(other->name, command->name, length) == 0))
            put_reference(page, other);
    }
    fputc('\n', page->out);
}

void man_page_write(const struct command *command, FILE *out)
{
    struct page page = {.layout = &roff, .out = out};
    AUTO_FREE char *name = man_page_name(command);
    AUTO_FREE char *line = mem_printf("%s - %s", name, command ? command->summary : TARE_SUMMARY);
    fputs(".TH \"", out);
    put_capitals(out, name);
    /* No date, so that builds are alike. No hyphenation, which would break options. */
    fputs("\" 1 \"\" \"tare " TARE_VERSION "\" \"tare manual\"\n"
          ".nr HY 0\n.nh\n.ds AD l\n.ad l\n.SH NAME\n",
          out);
    put_line(out, line);
    if (command) {
        page_command(&page, command);
    } else {
        page_overview(&page);
        page_conventions(&page);
    }
    put_references(&page, command);
}
