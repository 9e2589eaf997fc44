#include "bench/identity/libraries.h"

#include "base/file.h"
#include "bench/environment.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_SECONDS = 20 };

static _Noreturn void become_loader(const struct program *program, char *const *words,
                                    char *const *environment, int output)
{
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    alarm(MOST_SECONDS);
    if (dup2(output, STDOUT_FILENO) >= 0 && dup2(nothing, STDERR_FILENO) >= 0 &&
        (!program->folder || chdir(program->folder) == 0))
        execve(words[0], words, environment);
    _exit(1);
}

static char *setting(const struct program *program, const char *name)
{
    const char *value = environment_variable(program->environment, name);
    return mem_printf("%s=%s", name, value ? value : "");
}

/* Of "\tNAME => PATH (0x...)" or "\tPATH (0x...)". */
static const char *path_in(char *line, const char *folder, struct arena *arena)
{
    char *address = strrchr(line, '('), *arrow = strstr(line, " => ");
    const char *path = arrow ? arrow + strlen(" => ") : line + strspn(line, "\t ");
    if (!address || address <= path)
        return NULL;
    address[-1] = '\0';
    return environment_path_from(arena, folder, arena_strdup(arena, path));
}

void libraries_of_program(const struct program *program, const char *loader, struct arena *arena,
                          path_list *paths)
{
    /* $ORIGIN is the folder of the file itself, not of a link to it. */
    AUTO_FREE char *binary = realpath(program->path, NULL);
    AUTO_FREE char *search = setting(program, "LD_LIBRARY_PATH");
    AUTO_FREE char *preload = setting(program, "LD_PRELOAD");
    int ends[2];
    if (!binary || fnmatch("ld-@(linux|musl)*", path_basename(loader), FNM_EXTMATCH) != 0 ||
        pipe2(ends, O_CLOEXEC) != 0)
        return;
    pid_t child = fork();
    if (child == 0)
        become_loader(program, (char *[]){(char *)loader, "--list", binary, NULL},
                      (char *[]){search, preload, NULL}, ends[1]);
    close(ends[1]);
    AUTO_FCLOSE FILE *listing = fdopen(ends[0], "r");
    AUTO_FREE char *line = NULL;
    for (size_t capacity = 0; listing && getline(&line, &capacity, listing) > 0;) {
        const char *path = path_in(line, program->folder, arena);
        if (path)
            vector_push(paths, path);
    }
    if (child > 0)
        waitpid(child, NULL, 0);
}
