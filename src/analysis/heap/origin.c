#include "analysis/heap/origin.h"

#include "analysis/frames.h"
#include "analysis/stack.h"
#include "base/text.h"

#include <fnmatch.h>

/* From the least telling to the most. */
enum role { ROLE_START, ROLE_ALLOCATOR, ROLE_LIBRARY, ROLE_OWN };

static bool matches_any(const char *name, const char *const *patterns)
{
    for (; *patterns; patterns++) {
        if (fnmatch(*patterns, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
            return true;
    }
    return false;
}

/* A wrapper is known by its prefix, so that the program's own `test_malloc` keeps its name. */
static bool is_allocator(const char *name)
{
    enum { LONGEST_WRAPPER = 32 };
    static const char *const prefixes[] = {"operator new", "__rust_", "__rdl_", "__rg_", NULL};
    static const char *const wrappers[] = {
        "*(_)?(x|e|z|ztry|ck|g_|g_try_|je_|tc_|mi_|rtld_|libc_|gi_|av_|ruby_x|safe_|checked_|"
        "crypto_|"
        "sqlite3?(_)|pymem_?(raw)|pyobject_)@(malloc|calloc|realloc?(array)|zalloc|memalign|"
        "str?(n)dup|memdup)?(0|64|z)?(_n|_usable)",
        "@(posix_memalign|aligned_alloc|?(p)valloc|mmap?(64)|mremap)",
        NULL,
    };
    return starts_with_any(name, prefixes) ||
           (strnlen(name, LONGEST_WRAPPER + 1) <= LONGEST_WRAPPER && matches_any(name, wrappers));
}

static enum role role_of(const struct code *code, uint32_t function)
{
    static const char *const allocators[] = {"libtare-", "libjemalloc", "libtcmalloc",
                                             "libmimalloc", NULL};
    static const char *const libraries[] = {"libc.so",  "libc-2.",  "libstdc++", "libc++",
                                            "libgcc_s", "ld-linux", "ld-2.",     NULL};
    static const char *const namespaces[] = {"__gnu_cxx::", "alloc::", "hashbrown::", NULL};
    const char *name = code_function_name(code, function);
    const char *library = code_library_name(code, function);
    if (frames_is_start(code, function) || strcmp(name, "_start") == 0 ||
        strcmp(name, "[cut]") == 0)
        return ROLE_START;
    if (is_allocator(name) || starts_with_any(library, allocators))
        return ROLE_ALLOCATOR;
    if (frames_is_wrapper(code, function) || starts_with_any(name, namespaces) ||
        starts_with_any(library, libraries))
        return ROLE_LIBRARY;
    return ROLE_OWN;
}

uint8_t *heap_origin_roles(const struct code *code)
{
    uint8_t *roles = mem_alloc(code->functions.count, sizeof *roles);
    for (uint32_t i = 0; i < code->functions.count; i++)
        roles[i] = (uint8_t)role_of(code, i);
    return roles;
}

/* What is inlined from the standard library may have a bare name, such as `allocate`. */
static bool is_standard_header(const char *file)
{
    return strstr(file, "/include/c++/") || starts_with(file, "/rustc/");
}

struct heap_origin heap_origin_of(const struct callsites *callsites, const uint8_t *roles,
                                  uint32_t callsite)
{
    const struct code *code = &callsites->code;
    struct heap_origin origin = {.location = ID_NONE};
    enum role best = ROLE_START;
    STACK_EACH (at, callsites, callsite) {
        const struct location *location = at.location;
        enum role role = roles[location->function];
        if (role == ROLE_OWN && is_standard_header(code_text(code, location->file)))
            role = ROLE_LIBRARY;
        if (best == ROLE_OWN && role == ROLE_OWN)
            origin.callers[origin.caller_count++] = location->function;
        if (origin.caller_count == HEAP_ORIGIN_CALLERS)
            return origin;
        if (role > best || origin.location == ID_NONE) {
            origin.location = at.id;
            best = role;
        }
    }
    return origin;
}

void heap_origin_merge(struct heap_origin *origin, const struct heap_origin *other)
{
    uint32_t shared = 0;
    while (shared < LEAST(origin->caller_count, other->caller_count) &&
           origin->callers[shared] == other->callers[shared])
        shared++;
    origin->caller_count = shared;
}

char *heap_origin_text(const struct code *code, const struct heap_origin *origin)
{
    char *text = location_label(code, &code->locations.items[origin->location]);
    for (uint32_t i = 0; i < origin->caller_count; i++) {
        AUTO_FREE char *start = text;
        text = mem_printf("%s < %s", start, code_function_name(code, origin->callers[i]));
    }
    return text;
}
