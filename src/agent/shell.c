/* Follows the program through system and popen. libc starts their shell with `environ`, where our
 * variables must not appear even for a moment, as other threads read it. So the command is wrapped
 * in one that exports them and runs the shell again. */
#include "agent/handover.h"
#include "agent/next.h"
#include "agent/pages.h"
#include "wire/text.h"

#include <fcntl.h>

#define SHELL "/bin/sh"

enum {
    /* Well below the kernel's limit for one argument. */
    LONGEST_COMMAND = 96 * 1024
};

static void add_quoted(struct wire_text *text, const char *word)
{
    wire_text_add(text, " '");
    for (; *word; word++) {
        if (*word == '\'')
            wire_text_add(text, "'\\''");
        else
            wire_text_add_bytes(text, word, 1);
    }
    wire_text_add(text, "'");
}

/* `invited` is `environ` with some entries replaced and some added. */
static void write_wrapper(struct wire_text *text, const char *command, char *const *invited)
{
    wire_text_add(text, "export");
    for (char *const *own = environ; *invited; invited++) {
        if (!own || *invited != *own)
            add_quoted(text, *invited);
        if (own && *own)
            own++;
    }
    wire_text_add(text, "; exec " SHELL " -c");
    add_quoted(text, command);
    wire_text_add(text, " sh");
}

static const char *wrap(const char *command, struct pages *memory)
{
    if (!command || command[0] == '-' || command[0] == '+')
        return command;
    struct handover handover =
        handover_prepare((struct program_name){AT_FDCWD, SHELL, false}, environ);
    if (handover.environment == environ || !pages_reserve(memory, LONGEST_COMMAND))
        return command;
    struct wire_text text = {memory->memory, LONGEST_COMMAND, 0};
    write_wrapper(&text, command, handover.environment);
    return wire_text_fits(&text) ? text.bytes : command;
}

HOOK int system(const char *command)
{
    struct pages memory = {0};
    int status = NEXT(system)(wrap(command, &memory));
    pages_free(&memory);
    return status;
}

HOOK FILE *popen(const char *command, const char *mode)
{
    struct pages memory = {0};
    FILE *stream = NEXT(popen)(wrap(command, &memory), mode);
    pages_free(&memory);
    return stream;
}
