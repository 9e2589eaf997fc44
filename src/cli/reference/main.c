/* write_reference FOLDER: the build runs it, to write all that is made from the table of commands.
 */
#include "base/memory.h"
#include "base/replacement.h"
#include "cli/commands.h"
#include "cli/completion/completion.h"
#include "cli/reference/documents.h"

static const struct {
    const char *name;
    void (*write)(FILE *out);
} documents[] = {
    {"tare.bash", completion_write_bash},
    {"tare.zsh", completion_write_zsh},
    {"promises.txt", promises_write},
    {"cli.md", markdown_write}, /* last, as the build takes it for a sign of all */
};

static struct error *write_man_page(const char *folder, const struct command *command)
{
    AUTO_FREE char *name = man_page_name(command);
    AUTO_FREE char *path = mem_printf("%s/man1/%s.1", folder, name);
    AUTO(replacement_close) struct replacement file = {0};
    TRY(replacement_open(path, &file));
    man_page_write(command, file.stream);
    return replacement_commit(&file);
}

static struct error *write_all(const char *folder)
{
    TRY(write_man_page(folder, NULL));
    for (unsigned i = 0; command_at(i); i++)
        TRY(write_man_page(folder, command_at(i)));
    for (size_t i = 0; i < COUNT_OF(documents); i++) {
        AUTO_FREE char *path = mem_printf("%s/%s", folder, documents[i].name);
        AUTO(replacement_close) struct replacement file = {0};
        TRY(replacement_open(path, &file));
        documents[i].write(file.stream);
        TRY(replacement_commit(&file));
    }
    return NULL;
}

int main(int count, char **words)
{
    struct error *error = count == 2 ? write_all(words[1]) : error_usage("name one folder");
    if (!error)
        return 0;
    fprintf(stderr, "write_reference: %s\n", error->message);
    error_free(error);
    return STATUS_FAILURE;
}
