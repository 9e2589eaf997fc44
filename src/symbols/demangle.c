#include "symbols/demangle.h"

#include "base/memory.h"

#include <setjmp.h>
#include <string.h>

#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
/* conda-forge has the library without its header. */
enum { DMGL_PARAMS = 1 << 0, DMGL_ANSI = 1 << 1, DMGL_NO_RECURSE_LIMIT = 1 << 18 };
typedef void (*demangle_callbackref)(const char *text, size_t length, void *context);
int cplus_demangle_v3_callback(const char *name, int options, demangle_callbackref, void *context);
int rust_demangle_callback(const char *name, int options, demangle_callbackref, void *context);
#endif

enum {
    /* libiberty needs stack in proportion to the name. Its own limit, 1024, is too low for Eigen.
     */
    LONGEST_MANGLED = 8192,
    LONGEST_DEMANGLED = 4096,
};

struct output {
    char text[LONGEST_DEMANGLED + sizeof "..."];
    size_t length;
    jmp_buf full;
};

typedef int demangler(const char *, int, demangle_callbackref, void *);

/* A short name can stand for gigabytes of text, so the demangler is left as soon as there is
 * enough. In this form it keeps its state on the stack. */
static void append(const char *text, size_t length, void *context)
{
    struct output *output = context;
    size_t room = LONGEST_DEMANGLED - output->length;
    size_t taken = length < room ? length : room;
    if (taken > 0)
        memcpy(output->text + output->length, text, taken);
    output->length += taken;
    output->text[output->length] = '\0';
    if (length > room) {
        memcpy(output->text + output->length, "...", sizeof "...");
        longjmp(output->full, 1);
    }
}

static bool run_demangler(demangler *demangle, const char *name, int options, struct output *output)
{
    output->length = 0;
    if (setjmp(output->full))
        return true;
    return demangle(name, options, append, output) && output->length > 0;
}

static bool demangle_into(const char *name, struct output *output)
{
    return run_demangler(rust_demangle_callback, name, 0, output) ||
           run_demangler(cplus_demangle_v3_callback, name, DMGL_NO_RECURSE_LIMIT, output);
}

static bool is_number(const char *text)
{
    return text[0] && text[strspn(text, "0123456789")] == '\0';
}

static bool begins_clone_suffix(const char *text)
{
    static const char *const words[] = {"cold",        "isra",  "constprop",  "part",
                                        "llvm",        "clone", "localalias", "lto_priv",
                                        "specialized", "__uniq"};
    size_t length = strcspn(text, ".");
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strlen(words[i]) == length && memcmp(text, words[i], length) == 0)
            return true;
    return false;
}

static void cut_clone_suffix(char *name)
{
    char *first_dot = name[0] ? strchr(name + 1, '.') : NULL;
    for (char *dot = first_dot; dot; dot = strchr(dot + 1, '.')) {
        /* In a Rust name ".." stands for "::". */
        if (dot[-1] != '.' &&
            (begins_clone_suffix(dot + 1) || (dot == first_dot && is_number(dot + 1)))) {
            *dot = '\0';
            return;
        }
    }
}

static void cut_abi_tags(char *name)
{
    for (char *tag = strstr(name, "[abi:"); tag; tag = strstr(tag, "[abi:")) {
        const char *end = strchr(tag, ']');
        if (!end)
            return;
        memmove(tag, end + 1, strlen(end + 1) + 1);
    }
}

bool name_is_mangled(const char *name)
{
    return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

const char *demangle_name(struct arena *arena, const char *name)
{
    AUTO_FREE char *bare = mem_strdup(name);
    char *version = bare[0] ? strchr(bare + 1, '@') : NULL;
    const char *suffix = version && strcmp(version, "@plt") == 0 ? "@plt" : "";
    if (version)
        *version = '\0';
    cut_clone_suffix(bare);

    /* glibc's names for calls within itself. */
    const char *plain = strncmp(bare, "__GI_", 5) == 0 && bare[5] ? bare + 5 : bare;
    struct output output;
    if (name_is_mangled(bare) && strlen(bare) <= LONGEST_MANGLED && demangle_into(bare, &output)) {
        cut_abi_tags(output.text);
        plain = output.text;
        /* An OpenMP region is no clone: it keeps its suffix, as it does in C. */
        const char *region = strstr(bare, "._omp_fn.");
        suffix = region ? region : suffix;
    }
    char *result = arena_alloc(arena, strlen(plain) + strlen(suffix) + 1);
    stpcpy(stpcpy(result, plain), suffix);
    return result;
}

const char *name_without_clone_suffix(struct arena *arena, const char *name)
{
    char *bare = arena_copy(arena, name, name[0] ? 1 + strcspn(name + 1, "@") : 0);
    cut_clone_suffix(bare);
    return bare;
}

const char *demangle_signature(struct arena *arena, const char *name)
{
    const char *bare = name_without_clone_suffix(arena, name);
    int options = DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT;
    struct output output;
    if (strlen(bare) > LONGEST_MANGLED ||
        !run_demangler(cplus_demangle_v3_callback, bare, options, &output))
        return NULL;
    return arena_strdup(arena, output.text);
}
