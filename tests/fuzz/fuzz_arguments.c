/* Command lines, and what is done to text before it is shown. The input is words that NUL ends. */
#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/shared_options.h"
#include "cli/terminal.h"
#include "fuzz/fuzz.h"

static void read_values(const struct arguments *arguments)
{
    AUTO(filter_free) struct filter filter = {0};
    error_free(read_filter(arguments, &filter));
    VECTOR_EACH (option, &arguments->options) {
        int64_t number = 0;
        double percent = 0;
        error_free(option_integer(arguments, option->spec->name, 0, 100, &number));
        error_free(option_percent(arguments, option->spec->name, &percent));
        error_free(option_seconds(arguments, option->spec->name, &number));
        if (number < 0 || percent < 0 || percent > 100)
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum { COLUMNS = 20 };
    AUTO_FREE char *text = memcpy(mem_alloc(size + 1, 1), data, size);
    AUTO_VECTOR VECTOR(char *) words = {0};
    for (char *word = text; word < text + size; word += strlen(word) + 1) {
        vector_push(&words, word);
        if (terminal_write(NULL, word, COLUMNS) > COLUMNS)
            abort();
    }
    vector_push(&words, NULL);
    for (const struct command *const *command = commands; *command; command++) {
        AUTO(arguments_free) struct arguments arguments = {0};
        error_free(arguments_parse(*command, words.items, &arguments));
        read_values(&arguments);
    }
    return 0;
}
