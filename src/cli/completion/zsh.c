/* The functions that complete.zsh calls: _tare-bench-send--arguments for each command, and one more
 * for each list of words. */
#include "base/memory.h"
#include "cli/commands.h"
#include "cli/completion/completion.h"
#include "cli/completion/values.h"
#include "cli/resources.h"

#include <string.h>

/* An action of ":" offers nothing. */
static const char *const value_actions[] = {
    [VALUE_TEXT] = ":",    [VALUE_FILE] = "_files",        [VALUE_FOLDER] = "_directories",
    [VALUE_PID] = "_pids", [VALUE_COMMAND] = "_cmdstring",
};
static const char *const operand_actions[] = {
    [OPERANDS_FILES] = "_files",     [OPERANDS_NONE] = ":",    [OPERANDS_WORDS] = ":",
    [OPERANDS_LINES] = "_cmdstring", [OPERANDS_PROGRAM] = ":",
};

static const struct option_spec own_options[] = {
    {.name = "version", .letter = 'V', .help = "show the version"},
    {0},
};

/* Inside single quotes, with a backslash before each of `marks`. */
static void put_quoted(FILE *out, const char *text, const char *marks)
{
    for (; *text; text++) {
        if (*text == '\'')
            fputs("'\\''", out);
        else
            fprintf(out, "%s%c", strchr(marks, *text) ? "\\" : "", *text);
    }
}

static void put_choice(FILE *out, const char *name, const char *help)
{
    fputs(" \\\n        '", out);
    put_quoted(out, name, "\\:");
    if (help) {
        fputc(':', out);
        put_quoted(out, help, "\\");
    }
    fputc('\'', out);
}

static bool has_words(const struct option_spec *spec)
{
    return spec->words || spec->choices;
}

static void put_value_function(FILE *out, const char *function, const struct option_spec *spec)
{
    fprintf(out, "%s--%s-value() {\n%s    _tare_offer %s", function, spec->name,
            value_is_list(spec) ? "    compset -P '*,'\n" : "", value_actions[value_kind_of(spec)]);
    struct choice choice;
    for (unsigned i = 0; option_choice_at(spec, i, &choice); i++)
        put_choice(out, choice.name, choice.help);
    fputs("\n}\n\n", out);
}

static void put_operand_function(FILE *out, const char *function, const struct command *command)
{
    fprintf(out, "%s--first() {\n    _tare_offer %s", function, operand_actions[command->operands]);
    struct choice choice;
    for (unsigned i = 0; command->first_operand && command->first_operand(i, &choice); i++)
        put_choice(out, choice.name, choice.help);
    for (const struct command *const *each = command->subcommands; each && *each; each++)
        put_choice(out, command_last_word(*each), (*each)->summary);
    fputs("\n}\n\n", out);
}

/* To _arguments, a space is the action that offers nothing. */
static const char *as_argument(const char *action)
{
    return strcmp(action, ":") == 0 ? " " : action;
}

static void put_values(FILE *out, const char *function, const struct option_spec *spec)
{
    fputs(spec->value_is_optional ? "::" : ":", out);
    put_quoted(out, spec->value, "\\:");
    if (has_words(spec))
        fprintf(out, ":%s--%s-value", function, spec->name);
    else
        fprintf(out, ":%s", as_argument(value_actions[value_kind_of(spec)]));
    for (int i = 0; i < spec->more_values; i++)
        fprintf(out, ":%s: ", spec->value);
}

static void put_option(FILE *out, const char *function, const struct option_spec *spec)
{
    const char *joint = !spec->value ? "" : spec->value_is_optional ? "=-" : "=";
    fprintf(out, " \\\n        '%s", spec->repeats ? "*" : "");
    if (spec->letter && !spec->repeats)
        fprintf(out, "(-%c --%s)", spec->letter, spec->name);
    if (spec->letter)
        fprintf(out, "'{-%c%s,--%s%s}'[", spec->letter, spec->value ? "+" : "", spec->name, joint);
    else
        fprintf(out, "--%s%s[", spec->name, joint);
    put_quoted(out, spec->help, "\\[]");
    fputc(']', out);
    if (spec->value)
        put_values(out, function, spec);
    fputc('\'', out);
}

static void put_command(FILE *out, const char *function, const struct command *command)
{
    const struct option_spec *spec;
    bool has_first = command->first_operand || command->subcommands;
    bool wraps_program = command->operands == OPERANDS_PROGRAM;
    if (has_first)
        put_operand_function(out, function, command);
    for (unsigned i = 0; (spec = command_option(command, i)); i++) {
        if (has_words(spec))
            put_value_function(out, function, spec);
    }
    fprintf(out, "%s--arguments() {\n    _arguments -s -S%s :", function,
            wraps_program ? " -A '-*'" : "");
    for (unsigned i = 0; (spec = command_option(command, i)); i++)
        put_option(out, function, spec);
    put_option(out, function, &help_option);
    if (has_first)
        fprintf(out, " \\\n        '1: :%s--first'", function);
    if (wraps_program)
        fputs(" \\\n        '*:::command:_tare_program'", out);
    else if (command->operands != OPERANDS_NONE)
        fprintf(out, " \\\n        '*:operand:%s'",
                as_argument(operand_actions[command->operands]));
    fputs("\n}\n\n", out);
}

void completion_write_zsh(FILE *out)
{
    static const struct command tare = {
        .options = {own_options}, .operands = OPERANDS_NONE, .first_operand = command_choices};
    fputs("#compdef tare\n\n", out);
    put_command(out, "_tare", &tare);
    const struct command *command;
    for (unsigned i = 0; (command = command_at(i)); i++) {
        AUTO_FREE char *function = command_joined_name("_tare", command);
        put_command(out, function, command);
    }
    fputs(cli_complete_zsh, out);
}
