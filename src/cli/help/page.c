#include "cli/help/page.h"

#include "cli/commands.h"
#include "cli/help/conventions.h"
#include "cli/words.h"

#include <ctype.h>

static const struct example first_steps[] = {
    {"tare record -- ./app input.txt", "Profile a program and show where its time went"},
    {"tare report tree profile.tare", "See who calls what"},
    {"tare view profile.tare", "Explore its flame graph and timeline in the browser"},
    {"tare help record", "Show the options of a command"},
    {0},
};

char *page_sentence(const char *summary)
{
    return mem_printf("%c%s.", toupper((unsigned char)summary[0]), summary + 1);
}

void page_heading(struct page *page, const char *title)
{
    page->layout->heading(page, title);
    page->items = 0;
}

void page_entry(struct page *page, const char *term, const char *help)
{
    page->layout->entry(page, term, help);
    page->items++;
}

static void add_usage(struct page *page, const char *command, const char *forms)
{
    page_heading(page, page->layout->usage_title);
    AUTO_FREE char *copy = mem_strdup(forms);
    for (char *rest = copy; rest; page->items++)
        page->layout->usage(page, command, strsep(&rest, "\n"));
}

static void add_description(struct page *page, const char *paragraphs)
{
    if (page->layout->description_title)
        page_heading(page, page->layout->description_title);
    AUTO_FREE char *copy = mem_strdup(paragraphs);
    for (char *rest = copy; rest; page->items++)
        page->layout->paragraph(page, strsep(&rest, "\n"));
}

static void add_commands(struct page *page, const struct command *const *list)
{
    page_heading(page, "Commands");
    for (; *list; list++)
        page_entry(page, (*list)->name, (*list)->summary);
}

static char *explain_choice(const struct choice *choice)
{
    if (!choice->options || !choice->options[0])
        return mem_strdup(choice->help);
    AUTO_FREE char *options = list_words(choice->options, "--", ", ");
    if (!choice->keys || !choice->keys[0])
        return mem_printf("%s; takes %s", choice->help, options);
    AUTO_FREE char *keys = list_words(choice->keys, "", ", ");
    return mem_printf("%s; takes %s; keys: %s", choice->help, options, keys);
}

static void add_choices(struct page *page, const struct command *command)
{
    page_heading(page, command->choices_title);
    struct choice choice;
    for (unsigned i = 0; command->choices(i, &choice); i++) {
        AUTO_FREE char *term = choice.operand ? mem_printf("%s %s", choice.name, choice.operand)
                                              : mem_strdup(choice.name);
        AUTO_FREE char *help = explain_choice(&choice);
        page_entry(page, term, help);
    }
}

static void add_option(struct page *page, const struct option_spec *spec)
{
    const char *open = !spec->value ? "" : spec->value_is_optional ? "[=" : " ";
    char letter[] = {'-', spec->letter, ',', ' ', '\0'};
    AUTO_FREE char *term =
        mem_printf("%s--%s%s%s%s", spec->letter ? letter : "", spec->name, open,
                   spec->value ? spec->value : "", spec->value_is_optional ? "]" : "");
    AUTO_FREE char *help = mem_printf("%s%s", spec->help, spec->repeats ? "; repeatable" : "");
    page_entry(page, term, help);
}

/* Those under no heading come first, wherever their tables stand. */
static void add_options(struct page *page, const struct command *command)
{
    const struct option_spec *rests[COUNT_OF(command->options)];
    page_heading(page, "Options");
    for (size_t table = 0; table < COUNT_OF(rests); table++) {
        const struct option_spec *spec = command->options[table];
        for (; spec && spec->name && !spec->heading; spec++)
            add_option(page, spec);
        rests[table] = spec;
    }
    add_option(page, &help_option);
    for (size_t table = 0; table < COUNT_OF(rests); table++) {
        for (const struct option_spec *spec = rests[table]; spec && spec->name; spec++) {
            if (spec->heading)
                page_heading(page, spec->heading);
            add_option(page, spec);
        }
    }
}

static void add_examples(struct page *page, const struct example *examples)
{
    page_heading(page, "Examples");
    for (; examples->command; examples++, page->items++)
        page->layout->example(page, examples);
}

static void add_terms(struct page *page, const char *title, const struct term *terms)
{
    page_heading(page, title);
    for (; terms->name; terms++)
        page_entry(page, terms->name, terms->meaning);
}

void page_overview(struct page *page)
{
    add_usage(page, "tare", "COMMAND [OPTION]... [OPERAND]...\n-h | --help | -V | --version");
    add_commands(page, commands);
    add_examples(page, first_steps);
}

void page_conventions(struct page *page)
{
    page_heading(page, "Conventions");
    for (const char *const *text = conventions; *text; text++, page->items++)
        page->layout->paragraph(page, *text);
    add_terms(page, "Exit status", exit_statuses);
    add_terms(page, "Environment", environment_variables);
    add_terms(page, "Files", usual_files);
}

void page_command(struct page *page, const struct command *command)
{
    AUTO_FREE char *name = mem_printf("tare %s", command->name);
    add_usage(page, name, command->usage);
    if (command->description)
        add_description(page, command->description);
    if (command->subcommands)
        add_commands(page, command->subcommands);
    if (command->choices)
        add_choices(page, command);
    add_options(page, command);
    add_examples(page, command->examples);
}
