#include "cli/commands.h"

#include "base/memory.h"
#include "base/shell.h"
#include "base/suggest.h"

#include <string.h>
#include <unistd.h>

extern const struct command record_command;
extern const struct command causal_command;
extern const struct command bench_command;
extern const struct command report_command;
extern const struct command view_command;
extern const struct command diff_command;
extern const struct command query_command;
extern const struct command import_command;
extern const struct command merge_command;
extern const struct command fleet_command;
extern const struct command export_command;
extern const struct command symbolize_command;
extern const struct command stacks_command;
extern const struct command preload_command;
extern const struct command doctor_command;
extern const struct command completion_command;
extern const struct command help_command;

const struct command *const commands[] = {
    &record_command,     &causal_command,  &bench_command,
    &report_command,     &view_command,    &diff_command,
    &query_command,      &import_command,  &merge_command,
    &fleet_command,      &export_command,  &symbolize_command,
    &stacks_command,     &preload_command, &doctor_command,
    &completion_command, &help_command,    NULL,
};

const struct command *command_at(unsigned index)
{
    for (const struct command *const *command = commands; *command; command++) {
        if (index-- == 0)
            return *command;
        for (const struct command *const *each = (*command)->subcommands; each && *each; each++) {
            if (index-- == 0)
                return *each;
        }
    }
    return NULL;
}

bool command_choices(unsigned index, struct choice *choice)
{
    const struct command *command = commands[index];
    if (command)
        *choice = (struct choice){.name = command->name, .help = command->summary};
    return command;
}

/* What was meant by a word that belongs after a command, as `top` does; NULL if it does not. */
static char *guess_call(const char *word)
{
    const struct command *command;
    for (unsigned i = 0; (command = command_at(i)); i++) {
        if (strcmp(command_last_word(command), word) == 0)
            return mem_strdup(command->name);
        struct choice choice;
        for (unsigned j = 0; command->first_operand && command->first_operand(j, &choice); j++) {
            if (strcmp(choice.name, word) == 0)
                return mem_printf("%s %s", command->name, word);
        }
    }
    if (strcmp(word, "version") == 0 || strcmp(word, "-v") == 0)
        return mem_strdup("--version");
    if (!strpbrk(word, "./") || access(word, F_OK) != 0)
        return NULL;
    AUTO_FREE char *path = shell_quote(word);
    AUTO_FREE char *inside = mem_printf("%s/.", word);
    bool is_program = access(word, X_OK) == 0 && access(inside, F_OK) != 0;
    return mem_printf("%s %s", is_program ? "record --" : "report", path);
}

struct error *command_find(const char *name, const struct command **command)
{
    struct suggestions near = {.wanted = name};
    for (const struct command *const *each = commands; *each; each++) {
        if (strcmp((*each)->name, name) == 0) {
            *command = *each;
            return NULL;
        }
        suggestions_offer(&near, (*each)->name);
    }
    AUTO_FREE char *call = guess_call(name);
    if (call)
        return error_usage("unknown command '%s'; did you mean 'tare %s'?", name, call);
    if (name[0] == '-') {
        suggestions_offer(&near, "--help");
        suggestions_offer(&near, "--version");
    }
    AUTO_FREE char *hint = suggestions_text(&near, "");
    if (name[0] == '-' && !*hint)
        return error_usage("'%s' is no command; options come after theirs", name);
    return error_usage("unknown command '%s'%s", name, hint);
}
