#include "analysis/diff/names.h"

#include "base/file.h"
#include "base/text.h"

#define DIGITS "0123456789"

/* Whether all of the text is marks such as ".constprop.0" and ".cold". */
static bool is_compiler_mark(const char *text)
{
    static const char *const marks[] = {".constprop", ".isra",       ".part",   ".cold",
                                        ".lto_priv",  ".localalias", ".__uniq", ".llvm"};
    for (size_t i = 0; i < COUNT_OF(marks);) {
        size_t length = strlen(marks[i]);
        bool is_numbered = strncmp(text, marks[i], length) == 0 && text[length] == '.';
        if (strcmp(text, marks[i]) == 0)
            return true;
        if (!is_numbered) {
            i++;
            continue;
        }
        size_t digits = strspn(text + length + 1, DIGITS);
        text += digits ? length + 1 + digits : length;
        if (!*text)
            return true;
        i = 0;
    }
    return false;
}

static void cut_rust_hash(char *name)
{
    enum { HASH_DIGITS = 16 };
    size_t length = strlen(name), size = strlen("::h") + HASH_DIGITS;
    if (length > size && starts_with(name + length - size, "::h") &&
        strspn(name + length - HASH_DIGITS, DIGITS "abcdef") == HASH_DIGITS)
        name[length - size] = '\0';
}

char *lasting_function_name(const struct code *code, uint32_t function)
{
    enum { LONGEST_MARKS = 200 };
    const char *given = code_function_name(code, function);
    if (!code->functions.items[function].is_named && strstr(given, "+0x")) {
        AUTO_FREE char *library = lasting_library_name(code_library_name(code, function));
        return *library == '[' ? TAKE(library) : mem_printf("[%s]", library);
    }
    char *name = mem_strdup(given), *clone = strstr(name, " [clone .");
    if (clone)
        *clone = '\0';
    size_t length = strlen(name);
    for (size_t i = length > LONGEST_MARKS ? length - LONGEST_MARKS : 1; i < length; i++) {
        if (name[i] == '.' && is_compiler_mark(name + i)) {
            name[i] = '\0';
            break;
        }
    }
    cut_rust_hash(name);
    return name;
}

/* As in "libc-2.27.so". One without a dot is part of the name, as in "ld-linux-x86-64.so". */
static void cut_inner_version(char *name)
{
    char *dash = strrchr(name, '-');
    if (!dash)
        return;
    size_t length = strspn(dash + 1, DIGITS ".");
    char *ending = dash + length;
    if (strcmp(ending, ".so") == 0 && memchr(dash, '.', length))
        memmove(dash, ending, sizeof ".so");
}

char *lasting_library_name(const char *path)
{
    char *name = mem_strdup(*path ? path_basename(path) : "[unknown]");
    char *ending = strstr(name, ".so."), *version = ending ? ending + strlen(".so") : NULL;
    if (version && !version[strspn(version, DIGITS ".")])
        *version = '\0';
    cut_inner_version(name);
    return name;
}
