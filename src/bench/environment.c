#include "bench/environment.h"

#include "base/memory.h"
#include "bench/words.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define USUAL_PATH "/usr/local/bin:/usr/bin:/bin"

/* The one that has the name of `variable`, or NULL. */
static const char *find_namesake(const char *const *variables, const char *variable)
{
    size_t length = strcspn(variable, "=");
    for (; variables && *variables; variables++) {
        if (strncmp(*variables, variable, length) == 0 && (*variables)[length] == '=')
            return *variables;
    }
    return NULL;
}

const char *const *environment_with(struct arena *arena, const char *const *variables)
{
    size_t most = words_count((const char *const *)environ) + words_count(variables);
    const char **all = arena_alloc(arena, (most + 1) * sizeof *all), **next = all;
    for (char **own = environ; *own; own++) {
        if (!find_namesake(variables, *own))
            *next++ = *own;
    }
    for (; variables && *variables; variables++) {
        if (!find_namesake(variables + 1, *variables))
            *next++ = *variables;
    }
    return all;
}

const char *environment_variable(const char *const *environment, const char *name)
{
    const char *value = getenv(name);
    size_t length = strlen(name);
    for (; environment && *environment; environment++) {
        if (strncmp(*environment, name, length) == 0 && (*environment)[length] == '=')
            value = *environment + length + 1;
    }
    return value;
}

const char *environment_path_from(struct arena *arena, const char *folder, const char *name)
{
    if (name[0] == '/' || !folder || !*folder)
        return name;
    AUTO_FREE char *path = mem_printf("%s/%s", folder, name);
    return arena_strdup(arena, path);
}

static bool is_program(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) && access(path, X_OK) == 0;
}

const char *environment_locate(struct arena *arena, const char *const *environment,
                               const char *folder, const char *name)
{
    if (strchr(name, '/'))
        return is_program(environment_path_from(arena, folder, name)) ? name : NULL;
    const char *next = environment_variable(environment, "PATH");
    next = next ? next : USUAL_PATH;
    do {
        int length = (int)strcspn(next, ":");
        AUTO(arena_free) struct arena scratch = {0};
        AUTO_FREE char *candidate = mem_printf("%.*s%s/%s", length, next, length ? "" : ".", name);
        if (is_program(environment_path_from(&scratch, folder, candidate)))
            return arena_strdup(arena, candidate);
        next += length;
    } while (*next++);
    return NULL;
}

struct error *environment_find_program(struct arena *arena, const char *const *environment,
                                       const char *folder, const char *name, const char **path)
{
    *path = strchr(name, '/') ? name : environment_locate(arena, environment, folder, name);
    if (*path)
        return NULL;
    if (is_program(environment_path_from(arena, folder, name)))
        return error_new("%s was not found in PATH; for the one in this folder, write ./%s", name,
                         name);
    return error_new("%s was not found in PATH", name);
}
