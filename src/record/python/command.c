#include "record/python/command.h"

#include "base/file.h"
#include "base/text.h"
#include "record/launch.h"
#include "symbols/elf_symbols.h"

#include <elf.h>
#include <unistd.h>

/* Past these, words are not looked up as files. A launcher names its program early. */
enum { MOST_WORDS = 512, MOST_SCRIPTS = 16, SCRIPT_BYTES = 64 << 10 };

struct search {
    size_t words, scripts;
};

#define SHELL_PUNCTUATION " \t\n;&|()<>`'\"={}!"

/* Whether it has the interpreter in it or only calls one. */
static bool is_linked_with_python(const char *path)
{
    AUTO(binary_close) struct binary binary = {0};
    if (!binary_try_path(path, &binary))
        return false;
    AUTO(elf_symbols_close) struct elf_symbols table = elf_symbols_open(&binary, SHT_DYNSYM);
    struct elf_symbol symbol;
    for (uint64_t i = 0; elf_symbols_read(&table, i, &symbol); i++) {
        const char *name = section_string(table.names, symbol.name);
        if (name && starts_with(name, "Py_"))
            return true;
    }
    return false;
}

/* Also as the variable $PYTHON, or by entering an environment, which brings commands of its own. */
static bool names_python(const char *word)
{
    const char *name = path_basename(word);
    name += name[0] == '$';
    return strncasecmp(name, "python", strlen("python")) == 0 ||
           ends_with(word, strlen(word), ".py") || strcmp(name, "activate") == 0;
}

/* The start of the file if it is a script, for the caller to free. */
static char *read_script(int fd, bool is_known_as_one)
{
    char start[2];
    if (!file_read_at(fd, 0, start, sizeof start) ||
        (!is_known_as_one && memcmp(start, "#!", sizeof start) != 0))
        return NULL;
    char *text = mem_alloc(SCRIPT_BYTES + 1, 1);
    ssize_t size = pread(fd, text, SCRIPT_BYTES, 0);
    text[size > 0 ? size : 0] = '\0';
    return text;
}

static bool look_at_word(struct search *search, const char *word, bool may_be_run);

/* This and look_at_word() call each other, once for each script, up to MOST_SCRIPTS. */
static bool look_at_text(struct search *search, char *text)
{
    for (char *line; (line = strtok_r(text, "\n", &text));) {
        line += strspn(line, " \t");
        if (line[0] == '#' && line[1] != '!')
            continue;
        for (char *word; (word = strtok_r(line, SHELL_PUNCTUATION, &line));) {
            if (word[0] != '-' && look_at_word(search, word, search->scripts > 0))
                return true;
        }
    }
    return false;
}

static bool look_at_word(struct search *search, const char *word, bool may_be_run)
{
    if (names_python(word))
        return true;
    if (search->words++ >= MOST_WORDS || search->scripts == MOST_SCRIPTS)
        return false;
    AUTO_FREE char *path = NULL;
    error_free(launch_resolve(word, &path));
    bool is_shell_script = ends_with(word, strlen(word), ".sh");
    if (!path && !is_shell_script)
        return false;
    AUTO_CLOSE int fd = file_open_regular(path ? path : word);
    /* A script that is not found from here could run anything. */
    if (fd < 0)
        return is_shell_script;
    AUTO_FREE char *script = read_script(fd, is_shell_script);
    if (!script)
        return path && may_be_run && is_linked_with_python(path);
    search->scripts++;
    return look_at_text(search, script);
}

bool command_may_run_python(char *const *words)
{
    struct search search = {0};
    if (look_at_word(&search, words[0], true))
        return true;
    for (words++; *words; words++) {
        AUTO_FREE char *copy = mem_strdup(*words);
        if (look_at_text(&search, copy))
            return true;
    }
    return false;
}
