#include "analysis/disassembler.h"
#include "cli/shared_options.h"
#include "cli/terminal.h"
#include "record/doctor.h"

#include <elf.h>

static const struct {
    const char *name;
    enum style style;
} verdicts[] = {
    [VERDICT_OK] = {"ok", STYLE_PLAIN},
    [VERDICT_LIMITED] = {"limited", STYLE_YELLOW},
    [VERDICT_MISSING] = {"missing", STYLE_RED},
};

static void examine_disassembler(struct findings *findings)
{
    struct disassembler *disassembler;
    struct error *error = disassembler_open(EM_X86_64, false, &disassembler);
    findings_add(findings, "disassembler", error ? VERDICT_MISSING : VERDICT_OK,
                 error ? error->message : "tare report asm works", NULL);
    if (!error)
        disassembler_close(disassembler);
    error_free(error);
}

static void print_for_people(const struct findings *findings)
{
    enum { SUBJECT_WIDTH = 19, VERDICT_WIDTH = 9 };
    VECTOR_EACH (finding, &findings->list) {
        printf("%-*s", SUBJECT_WIDTH, finding->subject);
        terminal_style(stdout, verdicts[finding->verdict].style);
        printf("%-*s", VERDICT_WIDTH, verdicts[finding->verdict].name);
        terminal_style(stdout, STYLE_PLAIN);
        terminal_write(stdout, finding->detail, 0);
        putchar('\n');
        if (finding->remedy)
            printf("%*s-> %s\n", SUBJECT_WIDTH + VERDICT_WIDTH, "", finding->remedy);
    }
}

static void print_as_data(const struct findings *findings, enum print_format format)
{
    static const struct column columns[] = {
        {.name = "subject"}, {.name = "verdict"}, {.name = "detail"}, {.name = "remedy"}};
    AUTO(table_free) struct table table = {0};
    table_add_columns(&table, columns, COUNT_OF(columns));
    VECTOR_EACH (finding, &findings->list) {
        table_text(&table, finding->subject);
        table_text(&table, verdicts[finding->verdict].name);
        table_text(&table, finding->detail);
        table_text(&table, finding->remedy);
    }
    struct printer printer = {.out = stdout, .format = format};
    printer_table(&printer, &table, false);
    printer_finish(&printer);
}

static struct error *run(const struct arguments *arguments, int *status)
{
    enum print_format format;
    TRY(read_format(arguments, &format));
    AUTO(findings_free) struct findings findings = {0};
    *status = doctor_examine(&findings) ? 0 : STATUS_FAILURE;
    examine_disassembler(&findings);
    if (format == PRINT_TEXT)
        print_for_people(&findings);
    else
        print_as_data(&findings, format);
    return NULL;
}

static const struct example examples[] = {
    {"tare doctor", "See what works here, and how to get the rest"},
    {0},
};

const struct command doctor_command = {
    .name = "doctor",
    .summary = "show what this machine allows, and how to get the rest",
    .usage = "[--json|--csv]",
    .description = "It tries each facility as the user who runs it, and changes nothing. The exit "
                   "status is 1 only if tare cannot record here at all.",
    .options = {format_options},
    .examples = examples,
    .operands = OPERANDS_NONE,
    .run = run,
};
