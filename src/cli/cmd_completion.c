#include "cli/arguments.h"
#include "cli/completion/completion.h"
#include "cli/words.h"

static const struct shell {
    struct choice choice;
    void (*write)(FILE *out);
} shells[] = {
    {{.name = "bash", .help = "4.2 and newer"}, completion_write_bash},
    {{.name = "zsh", .help = "after compinit"}, completion_write_zsh},
};

static bool describe_shell(unsigned index, struct choice *choice)
{
    if (index < COUNT_OF(shells))
        *choice = shells[index].choice;
    return index < COUNT_OF(shells);
}

static struct error *run(const struct arguments *arguments, int *status)
{
    (void)status;
    TRY(refuse_operands_from(arguments, 1));
    const char *wanted = arguments->operands.items[0], *names[COUNT_OF(shells) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(shells); i++) {
        names[i] = shells[i].choice.name;
        if (wanted && strcmp(wanted, names[i]) == 0) {
            shells[i].write(stdout);
            return NULL;
        }
    }
    return refuse_word("completion", names, wanted);
}

static const struct example examples[] = {
    {"source <(tare completion bash)", "Complete in this bash; put the line in ~/.bashrc for all"},
    {"source <(tare completion zsh)", "The same for zsh and ~/.zshrc"},
    {0},
};

const struct command completion_command = {
    .name = "completion",
    .summary = "print the script with which a shell completes tare's commands",
    .usage = "SHELL",
    .description = "A package installs these scripts where shells find them. This is for a tare "
                   "that was unpacked or built somewhere else.",
    .examples = examples,
    .operands = OPERANDS_WORDS,
    .first_operand = describe_shell,
    .choices_title = "Shells",
    .choices = describe_shell,
    .run = run,
};
