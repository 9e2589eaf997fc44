#include "bench/identity/build.h"

#include "base/file.h"
#include "bench/identity/libraries.h"
#include "bench/own_build.h"
#include "symbols/section.h"

#include <elf.h>
#include <glob.h>

static int compare_digests(const void *a, const void *b)
{
    return strcmp(((const struct digest *)a)->hex, ((const struct digest *)b)->hex);
}

static struct digest digest_of_files(struct digest_cache *cache, const path_list *paths)
{
    AUTO_VECTOR VECTOR(struct digest) digests = {0};
    VECTOR_EACH (path, paths) {
        struct digest digest;
        if (digest_of_file(cache, *path, &digest))
            vector_push(&digests, digest);
    }
    vector_sort(&digests, compare_digests);
    AUTO_FREE char *lines = mem_alloc(digests.count + 1, sizeof(struct digest));
    char *next = lines;
    VECTOR_EACH (digest, &digests) {
        if (digest == digests.items || compare_digests(digest, digest - 1) != 0)
            next = stpcpy(stpcpy(next, digest->hex), "\n");
    }
    return digest_of_bytes(lines, (size_t)(next - lines));
}

/* The start-up files are GCC's whatever compiled the rest, so it comes last. Names are CMake's. */
static void read_compiler(const struct binary *binary, struct build *build)
{
    static const struct {
        const char *name, *mark, *before_version;
    } compilers[] = {
        {"rustc", "rustc version ", "version "},
        {"Clang", "clang version ", "version "},
        {"GNU", "GCC: (", ") "},
    };
    AUTO(binary_bytes_free) struct binary_bytes comment = {0};
    build->compiler = binary->has_go_note ? "Go" : NULL;
    if (build->compiler || !binary_copy_section(binary, ".comment", &comment))
        return;
    for (size_t i = 0; i < COUNT_OF(compilers) && !build->compiler; i++) {
        const char *mark = compilers[i].mark;
        const uint8_t *found = memmem(comment.bytes, comment.size, mark, strlen(mark));
        if (!found)
            continue;
        size_t left = comment.size - (size_t)(found - comment.bytes);
        AUTO_FREE char *entry = mem_printf("%.*s", (int)LEAST(left, (size_t)256), found);
        const char *version = strstr(entry, compilers[i].before_version);
        version = version ? version + strlen(compilers[i].before_version) : "";
        build->compiler = compilers[i].name;
        snprintf(build->compiler_version, sizeof build->compiler_version, "%.*s",
                 (int)strspn(version, "0123456789."), version);
    }
}

static const char *architecture_of(uint16_t machine, const char *loader)
{
    bool is_musl = loader && strstr(loader, "musl");
    if (machine == EM_X86_64)
        return is_musl ? "x86_64-linux-musl" : "x86_64-linux-gnu";
    if (machine == EM_AARCH64)
        return is_musl ? "aarch64-linux-musl" : "aarch64-linux-gnu";
    return machine == EM_386 ? "i386-linux-gnu" : NULL;
}

static void add_program(const struct program *program, struct arena *arena, path_list *paths,
                        struct build *build)
{
    vector_push(paths, program->path);
    AUTO(binary_close) struct binary binary = {0};
    if (!binary_try_path(program->path, &binary))
        return;
    if (binary.interpreter)
        libraries_of_program(program, binary.interpreter, arena, paths);
    if (!program->is_helper && !build->architecture) {
        build->architecture = architecture_of(binary.machine, binary.interpreter);
        read_compiler(&binary, build);
    }
}

struct build build_of_app(struct digest_cache *cache, const struct bench_app *app)
{
    struct build build = {0};
    AUTO(programs_free) struct programs programs = {0};
    AUTO_VECTOR path_list paths = {0};
    programs_find(app, &programs);
    VECTOR_EACH (program, &programs.found)
        add_program(program, &programs.arena, &paths, &build);
    build.digest = digest_of_files(cache, &paths);
    return build;
}

struct build build_of_tare(struct digest_cache *cache)
{
    struct build build = {.compiler = TARE_COMPILER,
                          .compiler_version = TARE_COMPILER_VERSION,
                          .architecture = TARE_ARCHITECTURE};
    AUTO_VECTOR path_list paths = {0};
    AUTO_FREE char *binary = NULL;
    error_free(file_own_binary(&binary));
    AUTO_FREE char *pattern = binary ? path_in_own_folder(binary, "*.so") : NULL;
    AUTO(globfree) glob_t agents = {0};
    vector_push(&paths, "/proc/self/exe");
    if (pattern && glob(pattern, GLOB_NOESCAPE, NULL, &agents) == 0) {
        for (size_t i = 0; i < agents.gl_pathc; i++)
            vector_push(&paths, agents.gl_pathv[i]);
    }
    build.digest = digest_of_files(cache, &paths);
    return build;
}
