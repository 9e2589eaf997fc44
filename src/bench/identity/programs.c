#include "bench/identity/programs.h"

#include "base/file.h"
#include "bench/environment.h"
#include "bench/identity/shell_line.h"
#include "bench/words.h"

#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

/* Of shells in shells, and of scripts that are interpreters. */
enum { DEEPEST = 8 };

/* They run the first of their arguments that is a program. */
#define WRAPPERS                                                                                   \
    "@(env|nice|nohup|taskset|numactl|chrt|ionice|timeout|time|stdbuf|setsid|setarch|sudo|xargs|"  \
    "mpirun|mpiexec|srun)"
#define SHELLS "@(sh|ash|bash|dash|ksh|zsh)"
/* They run the first of their arguments that is a file. */
#define INTERPRETERS                                                                               \
    "@(python|pypy|perl|ruby|node|lua|luajit|php|Rscript|julia|java|tclsh)*([0-9.])"
/* The shell's own words before a command, and its commands that are programs too. */
#define PREFIXES "@(if|then|elif|else|while|until|do|\\!|{|exec|command|export)"
#define BUILT_IN "@(echo|printf|test|[[]|true|false|pwd|kill)"

struct place {
    const char *folder;
    const char *const *environment;
    int depth;
};

static bool is_one_of(const char *pattern, const char *word)
{
    return fnmatch(pattern, word, FNM_EXTMATCH) == 0;
}

static bool is_assignment(const char *word)
{
    return is_one_of("[A-Za-z_]*([A-Za-z0-9_])=*", word);
}

static bool is_readable_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, R_OK) == 0;
}

static const char *locate(struct arena *arena, const char *name, struct place place)
{
    const char *path = environment_locate(arena, place.environment, place.folder, name);
    return path ? environment_path_from(arena, place.folder, path) : NULL;
}

static void set_variable(struct arena *arena, struct place *place, const char *assignment)
{
    place->environment = words_join(arena, place->environment, (const char *[]){assignment, NULL});
}

static void follow_command(struct programs *programs, const char *const *words, struct place place);

static void follow_interpreter(struct programs *programs, const char *script, struct place place)
{
    char line[256];
    AUTO_CLOSE int fd = file_open_regular(script);
    ssize_t size = read(fd, line, sizeof line - 1);
    if (size < 2 || strncmp(line, "#!", 2) != 0)
        return;
    line[size] = '\0';
    line[strcspn(line, "\n")] = '\0';
    const char *const *words = NULL;
    error_free(words_split(&programs->arena, line + 2, &words));
    follow_command(programs, words, place);
}

static void follow_wrapped(struct programs *programs, const char *const *words, struct place place)
{
    for (; *words; words++) {
        if (is_assignment(*words)) {
            set_variable(&programs->arena, &place, *words);
        } else if (locate(&programs->arena, *words, place)) {
            follow_command(programs, words, place);
            return;
        }
    }
}

static void follow_script(struct programs *programs, const char *const *words, struct place place)
{
    for (; *words; words++) {
        /* The code is in the command itself, and the files after it are data. */
        if (is_one_of("-[cemr]", *words))
            return;
        const char *path = environment_path_from(&programs->arena, place.folder, *words);
        if (is_readable_file(path)) {
            vector_push(&programs->found, {path, place.folder, place.environment, false});
            return;
        }
    }
}

/* One command of a shell's line, which may change the place of those after it. */
static void follow_statement(struct programs *programs, const char *const *words,
                             struct place *shell)
{
    struct place own = *shell;
    for (; *words && (is_assignment(*words) || is_one_of(PREFIXES, *words)); words++) {
        if (is_assignment(*words))
            set_variable(&programs->arena, &own, *words);
    }
    if (!*words)
        *shell = own;
    else if (strcmp(*words, "cd") == 0 && words[1])
        shell->folder = environment_path_from(&programs->arena, shell->folder, words[1]);
    else if (strcmp(*words, "time") == 0)
        follow_wrapped(programs, words + 1, own);
    else if (!is_one_of(BUILT_IN, *words))
        follow_command(programs, words, own);
}

static const char *variable_of_place(const char *name, const void *place)
{
    return environment_variable(((const struct place *)place)->environment, name);
}

static void follow_shell(struct programs *programs, const char *const *words, struct place place)
{
    const char *const *option = words;
    while (*option && !is_one_of("-*([a-z])c*([a-z])", *option))
        option++;
    if (!*option || !option[1]) {
        follow_script(programs, words, place);
        return;
    }
    struct shell_line line = {option[1], variable_of_place, &place, &programs->arena};
    for (const char *const *statement; (statement = shell_line_next(&line));)
        follow_statement(programs, statement, &place);
}

static void follow_command(struct programs *programs, const char *const *words, struct place place)
{
    const char *path = words && *words ? locate(&programs->arena, *words, place) : NULL;
    if (!path || ++place.depth > DEEPEST)
        return;
    const char *name = path_basename(*words);
    bool is_shell = is_one_of(SHELLS, name), is_wrapper = is_one_of(WRAPPERS, name);
    vector_push(&programs->found, {path, place.folder, place.environment, is_shell || is_wrapper});
    follow_interpreter(programs, path, place);
    if (is_shell)
        follow_shell(programs, words + 1, place);
    else if (is_wrapper)
        follow_wrapped(programs, words + 1, place);
    else if (is_one_of(INTERPRETERS, name))
        follow_script(programs, words + 1, place);
}

void programs_find(const struct bench_app *app, struct programs *programs)
{
    follow_command(programs, app->command, (struct place){app->folder, app->environment, 0});
}

void programs_free(struct programs *programs)
{
    vector_free(&programs->found);
    arena_free(&programs->arena);
}
