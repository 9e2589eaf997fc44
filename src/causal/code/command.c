#include "causal/code/command.h"

#include "base/file.h"
#include "base/text.h"
#include "causal/code/scope.h"
#include "record/launch.h"
#include "symbols/elf_symbols.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

/* The kernel's limits. */
enum { FIRST_LINE_BYTES = 256, NESTED_INTERPRETERS = 5 };

void code_binaries_add(struct code_binaries *binaries, const char *path)
{
    AUTO_FREE char *real_path = realpath(path, NULL);
    path = real_path ? real_path : path;
    VECTOR_EACH (known, &binaries->paths)
        if (strcmp(*known, path) == 0)
            return;
    vector_push(&binaries->paths, arena_strdup(&binaries->arena, path));
}

void code_binaries_free(struct code_binaries *binaries)
{
    vector_free(&binaries->paths);
    arena_free(&binaries->arena);
    binaries->open_ended = NULL;
}

/* The first reason is kept. */
static void leave_open(struct code_binaries *binaries, const char *path, const char *verb,
                       const char *object)
{
    AUTO_FREE char *reason = mem_printf("%s %s %s", path_basename(path), verb, object);
    if (!binaries->open_ended)
        binaries->open_ended = arena_strdup(&binaries->arena, reason);
}

/* The program that a script's first line names, also through env; NULL if it is no script. */
static char *interpreter_of(const char *path)
{
    char line[FIRST_LINE_BYTES + 1] = "";
    AUTO_CLOSE int fd = file_open_regular(path);
    if (fd < 0 || read(fd, line, FIRST_LINE_BYTES) < 2 || !starts_with(line, "#!"))
        return NULL;
    line[strcspn(line, "\r\n")] = '\0';
    char *rest = NULL;
    const char *first = strtok_r(line + 2, " \t", &rest);
    if (first && strcmp(path_basename(first), "env") == 0) {
        for (const char *word; (word = strtok_r(NULL, " \t", &rest));)
            if (word[0] != '-' && !strchr(word, '='))
                return mem_strdup(word);
    }
    return first ? mem_strdup(first) : NULL;
}

/* Lines are "\tNAME => PATH (0xADDRESS)" or "\tPATH (0xADDRESS)". */
static void read_listing(FILE *listing, struct code_binaries *binaries)
{
    AUTO_FREE char *line = NULL;
    for (size_t size = 0; getline(&line, &size, listing) > 0;) {
        char *arrow = strstr(line, " => ");
        char *path = arrow ? arrow + strlen(" => ") : line + strspn(line, " \t");
        char *address = strrchr(path, '(');
        if (!address || address == path)
            continue;
        address[-1] = '\0';
        if (strchr(path, '/'))
            code_binaries_add(binaries, path);
    }
}

/* Only the loader knows its cache and its rules. Asked for a list, it runs none of the program. */
static bool add_libraries(const char *loader, const char *path, struct code_binaries *binaries)
{
    int ends[2];
    if (!starts_with(path_basename(loader), "ld") || pipe2(ends, O_CLOEXEC) != 0)
        return false;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO) != 0 ||
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0) != 0)
        mem_exhausted();
    const char *const words[] = {loader, "--list", path, NULL};
    pid_t child = 0;
    bool has_started =
        posix_spawn(&child, loader, &actions, NULL, (char *const *)words, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    AUTO_FCLOSE FILE *listing = fdopen(ends[0], "r");
    if (!listing)
        mem_exhausted();
    size_t count_before = binaries->paths.count;
    read_listing(listing, binaries);
    while (has_started && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    return binaries->paths.count > count_before;
}

/* The first of `names` (NULL-terminated) that the table imports, or else that it defines. */
static const char *find_symbol(const struct binary *binary, uint32_t table, bool is_imported,
                               const char *const *names)
{
    AUTO(elf_symbols_close) struct elf_symbols symbols = elf_symbols_open(binary, table);
    struct elf_symbol symbol;
    for (uint64_t i = 0; elf_symbols_read(&symbols, i, &symbol); i++) {
        if ((symbol.section == SHN_UNDEF) != is_imported)
            continue;
        const char *name = section_string(symbols.names, symbol.name);
        for (const char *const *wanted = names; name && *wanted; wanted++)
            if (strcmp(name, *wanted) == 0)
                return *wanted;
    }
    return NULL;
}

static void look_for_other_code(const char *path, struct code_binaries *binaries)
{
    static const char *const calls[] = {"execve",  "execv",       "execvp",       "execvpe",
                                        "execl",   "execle",      "execlp",       "execveat",
                                        "fexecve", "posix_spawn", "posix_spawnp", "system",
                                        "popen",   "dlopen",      "dlmopen",      NULL};
    AUTO(binary_close) struct binary binary;
    if (!binary_try_path(path, &binary)) {
        leave_open(binaries, path, "is", "no readable ELF file");
        return;
    }
    const char *call = find_symbol(&binary, SHT_DYNSYM, true, calls);
    if (call)
        leave_open(binaries, path, "calls", call);
    else if (!binary.interpreter && path == binaries->paths.items[0])
        leave_open(binaries, path, "is", "linked statically, which hides what it calls");
    else if (binary.has_go_note)
        leave_open(binaries, path, "is", "written in Go, which hides what it calls");
}

struct error *code_binaries_of_command(const char *program, struct code_binaries *binaries)
{
    AUTO_FREE char *path = NULL;
    TRY(launch_resolve(program, &path));
    for (int depth = 0; depth < NESTED_INTERPRETERS; depth++) {
        AUTO_FREE char *interpreter = interpreter_of(path);
        if (!interpreter)
            break;
        leave_open(binaries, path, "is", "a script");
        free(TAKE(path));
        struct error *error = launch_resolve(interpreter, &path);
        if (error)
            return error_wrap(error, "the interpreter of %s", program);
    }
    code_binaries_add(binaries, path);
    const char *executable = vector_last(&binaries->paths);
    AUTO(binary_close) struct binary binary;
    if (binary_try_path(executable, &binary) && binary.interpreter &&
        !add_libraries(binary.interpreter, executable, binaries))
        leave_open(binaries, executable, "has", "libraries that its loader does not list");
    VECTOR_EACH (each, &binaries->paths)
        if (!binaries->open_ended && !binary_is_runtime(*each) && !binary_is_tares(*each))
            look_for_other_code(*each, binaries);
    return NULL;
}

struct error *code_build_identity(const char *path, char **identity)
{
    AUTO(binary_close) struct binary binary;
    struct error *error = binary_open_path(path, &binary);
    if (error && error->system_errno != 0)
        return error;
    error_free(error); /* a script has a size and a time too */
    *identity = binary.build_id[0]
                    ? mem_strdup(binary.build_id)
                    : mem_printf("%" PRIu64 "-%" PRId64, binary.file_size, binary.mtime_ns);
    return NULL;
}

static bool segment_holds(const struct binary *binary, const struct binary_segment *segment,
                          const char *const *texts)
{
    enum { CHUNK = 256 * 1024, OVERLAP = 64 };
    AUTO_FREE char *bytes = mem_alloc(CHUNK + OVERLAP, 1);
    size_t size = 0;
    for (uint64_t at = 0;
         at < segment->file_size &&
         (size = binary_read(binary, segment->address + at, bytes, CHUNK + OVERLAP));
         at += CHUNK) {
        for (const char *const *text = texts; *text; text++)
            if (memmem(bytes, size, *text, strlen(*text)))
                return true;
    }
    return false;
}

bool code_marks_progress(const char *path)
{
    /* Imports and the arguments of dlsym are text in a read-only segment. */
    static const char *const texts[] = {"_coz_get_counter", "tare_progress", "tare_latency_", NULL};
    static const char *const linked_in[] = {"tare_progress_named", "tare_progress",
                                            "tare_latency_end_named", "tare_latency_end", NULL};
    if (binary_is_tares(path) || binary_is_runtime(path))
        return false;
    AUTO(binary_close) struct binary binary;
    if (!binary_try_path(path, &binary))
        return false;
    VECTOR_EACH (segment, &binary.segments)
        if (!(segment->flags & PF_W) && segment_holds(&binary, segment, texts))
            return true;
    return find_symbol(&binary, SHT_SYMTAB, false, linked_in) != NULL;
}
