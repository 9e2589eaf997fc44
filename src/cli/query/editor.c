#include "cli/query/editor.h"

#include "base/library.h"
#include "base/memory.h"

#include <string.h>

struct editor {
    char *line; /* without libedit */
    size_t capacity;
    struct editline *editing;
    struct history *history;
    char *history_path;
};

static const char *read_plainly(struct editor *editor, const char *prompt)
{
    fputs(prompt, stdout);
    fflush(stdout);
    clearerr(stdin);
    return getline(&editor->line, &editor->capacity, stdin) < 0 ? NULL : editor->line;
}

#ifndef TARE_HAS_LIBEDIT

struct editor *editor_open(void)
{
    return NEW(struct editor);
}

void editor_close(struct editor *editor)
{
    free(editor->line);
    free(editor);
}

const char *editor_read(struct editor *editor, const char *prompt)
{
    return read_plainly(editor, prompt);
}

void editor_remember(struct editor *editor, const char *entry)
{
    (void)editor, (void)entry;
}

#else

#include <dlfcn.h>
#include <histedit.h>
#include <locale.h>
#include <sys/stat.h>

enum { HISTORY_ENTRIES = 1000 };

static struct {
    __typeof__(el_init) *el_init;
    __typeof__(el_set) *el_set;
    __typeof__(el_source) *el_source;
    __typeof__(el_gets) *el_gets;
    __typeof__(el_end) *el_end;
    __typeof__(history_init) *history_init;
    __typeof__(history) *history;
    __typeof__(history_end) *history_end;
} libedit;

static const char *current_prompt;

#define FIND(library, name) (libedit.name = (__typeof__(name) *)dlsym(library, #name))

static bool load_libedit(void)
{
    /* Debian numbers the library 2, and most others 0. */
    void *library = library_open("libedit.so.2", NULL);
    if (!library)
        library = library_open("libedit.so.0", NULL);
    return library && FIND(library, el_init) && FIND(library, el_set) && FIND(library, el_source) &&
           FIND(library, el_gets) && FIND(library, el_end) && FIND(library, history_init) &&
           FIND(library, history) && FIND(library, history_end);
}

static const char *give_prompt(EditLine *editing)
{
    (void)editing;
    return current_prompt;
}

/* Makes its folders. NULL for a user with no home. */
static char *history_path(void)
{
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    char *path = state && state[0] == '/' ? mem_printf("%s/tare/history", state)
                 : home && home[0] == '/' ? mem_printf("%s/.local/state/tare/history", home)
                                          : NULL;
    for (char *slash = path; slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    return path;
}

struct editor *editor_open(void)
{
    struct editor *editor = NEW(struct editor);
    if (!load_libedit())
        return editor;
    setlocale(LC_CTYPE, "");
    editor->editing = libedit.el_init("tare", stdin, stdout, stderr);
    editor->history = libedit.history_init();
    if (!editor->editing || !editor->history)
        mem_exhausted();
    HistEvent event;
    libedit.history(editor->history, &event, H_SETSIZE, HISTORY_ENTRIES);
    libedit.history(editor->history, &event, H_SETUNIQUE, 1);
    editor->history_path = history_path();
    if (editor->history_path)
        libedit.history(editor->history, &event, H_LOAD, editor->history_path);
    libedit.el_set(editor->editing, EL_EDITOR, "emacs");
    libedit.el_set(editor->editing, EL_SIGNAL, 1);
    libedit.el_set(editor->editing, EL_PROMPT, give_prompt);
    libedit.el_set(editor->editing, EL_HIST, libedit.history, editor->history);
    libedit.el_set(editor->editing, EL_BIND, "^R", "em-inc-search-prev", NULL);
    libedit.el_set(editor->editing, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    libedit.el_source(editor->editing, NULL);
    return editor;
}

void editor_close(struct editor *editor)
{
    if (editor->editing) {
        libedit.el_end(editor->editing);
        libedit.history_end(editor->history);
    }
    free(editor->history_path);
    free(editor->line);
    free(editor);
}

const char *editor_read(struct editor *editor, const char *prompt)
{
    if (!editor->editing)
        return read_plainly(editor, prompt);
    int length;
    current_prompt = prompt;
    return libedit.el_gets(editor->editing, &length);
}

void editor_remember(struct editor *editor, const char *entry)
{
    if (!editor->editing)
        return;
    HistEvent event;
    libedit.history(editor->history, &event, H_ENTER, entry);
    if (editor->history_path)
        libedit.history(editor->history, &event, H_SAVE, editor->history_path);
}

#endif
