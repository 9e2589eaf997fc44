#include "causal/code/spelling.h"

#include "base/memory.h"
#include "base/text.h"

bool path_ends_with(const char *path, const char *ending)
{
    size_t length = strlen(path), size = strlen(ending);
    return ends_with(path, length, ending) &&
           (length == size || ending[0] == '/' || path[length - size - 1] == '/');
}

/* Just past the '>' that closes the '<' at `text`. */
static const char *skip_arguments(const char *text)
{
    int depth = 0;
    do {
        depth += (*text == '<') - (*text == '>' && text[-1] != '-');
        text++;
    } while (*text && depth > 0);
    return text;
}

char *name_simplified(const char *name)
{
    char *simple = mem_alloc(strlen(name) + 1, 1);
    size_t length = 0;
    const char *after_type = name[0] == '<' ? skip_arguments(name) : NULL;
    for (const char *at = name + (name[0] == '<'); *at;) {
        if (after_type && (at + 1 >= after_type || starts_with(at, " as "))) {
            at = TAKE(after_type);
        } else if (*at == '<' && !ends_with(simple, length, "operator") &&
                   !ends_with(simple, length, "operator<")) {
            length -= ends_with(simple, length, "::") ? 2 : 0;
            at = skip_arguments(at);
        } else {
            simple[length++] = *at++;
        }
    }
    simple[length] = '\0';
    return simple;
}

/* The older of Rust's manglings is that of C++, with a hash at the end. */
bool name_is_rust(const char *linkage_name)
{
    const char *hash = linkage_name ? strstr(linkage_name, "17h") : NULL;
    for (; hash; hash = strstr(hash + 1, "17h"))
        if (strspn(hash + 3, "0123456789abcdef") == 16 && hash[19] == 'E')
            return true;
    return linkage_name && starts_with(linkage_name, "_R");
}

bool name_is_standard(const char *name, const char *linkage_name)
{
    static const char *const rust[] = {
        "std::", "core::", "alloc::", "hashbrown::", "__rustc", NULL};
    static const char *const cpp[] = {"std::", "__gnu_cxx::", NULL};
    return starts_with_any(name + strspn(name, "<&"), name_is_rust(linkage_name) ? rust : cpp);
}
