#include "causal/code/wanted.h"

#include "base/file.h"
#include "base/text.h"
#include "symbols/demangle.h"

#include <ctype.h>

/* Cuts ":LINE" off. A line of 0, or one too large, gives UINT32_MAX. */
static uint32_t cut_line(char *text)
{
    char *colon = strrchr(text, ':');
    if (!colon || !colon[1] || colon[1 + strspn(colon + 1, "0123456789")] != '\0')
        return 0;
    unsigned long long line = strtoull(colon + 1, NULL, 10);
    *colon = '\0';
    return line > 0 && line < UINT32_MAX ? (uint32_t)line : UINT32_MAX;
}

static const char *without_leading_dots(const char *path)
{
    while (starts_with(path, "./") || starts_with(path, "../"))
        path = strchr(path, '/') + 1;
    return path;
}

static char *without_spaces(struct arena *arena, const char *text)
{
    char *result = arena_strdup(arena, text);
    char *end = result;
    for (; *text; text++)
        if (*text != ' ')
            *end++ = *text;
    *end = '\0';
    return result;
}

/* Where the list of parameters at the end of a name opens, or NULL. */
static char *find_parameters(char *name)
{
    char *at = strrchr(name, ')');
    if (!at || at[1 + strspn(at + 1, " &const")] != '\0')
        return NULL;
    for (int depth = 0; at > name; at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth == 0)
            return ends_with(name, (size_t)(at - name), "operator") ? NULL : at;
    }
    return NULL;
}

static bool is_word_letter(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

static const char *last_word(struct arena *arena, const char *function)
{
    AUTO_FREE char *simple = name_simplified(function);
    size_t end = strlen(simple);
    size_t start = end;
    while (start > 0 && is_word_letter(simple[start - 1]))
        start--;
    /* Operators and the names of the standard library's commonest types are mangled to codes. */
    bool is_coded = strstr(simple, "operator") || starts_with(simple, "std::");
    return is_coded ? "" : arena_copy(arena, simple + start, end - start);
}

struct error *wanted_parse(struct arena *arena, const char *text, struct wanted *wanted)
{
    *wanted = (struct wanted){.text = text, .word = ""};
    char *name = arena_strdup(arena, text);
    char *clone = strstr(name, " [clone ."); /* as c++filt and perf print it */
    if (clone)
        *clone = '\0';
    char *place = ends_with(name, strlen(name), "]") ? strstr(name, " [") : NULL;
    if (place && place[2] != ']') {
        name[strlen(name) - 1] = '\0';
        *place = '\0';
        wanted->line = cut_line(place + 2);
        wanted->file = without_leading_dots(place + 2);
    } else if ((wanted->line = cut_line(name)) != 0) {
        wanted->file = without_leading_dots(name);
        name = NULL;
    }
    if (name) {
        char *parameters = find_parameters(name);
        if (parameters) {
            wanted->parameters = without_spaces(arena, parameters);
            *parameters = '\0';
        }
        wanted->is_whole = starts_with(name, "::");
        wanted->function = name + (wanted->is_whole ? 2 : 0);
        wanted->word = last_word(arena, wanted->function);
    }
    if (wanted->line == UINT32_MAX || (wanted->file && !wanted->file[0]) ||
        (wanted->function && !wanted->function[0]))
        return error_usage("'%s' is neither a function nor FILE:LINE with a line from 1 up", text);
    return NULL;
}

static bool is_ending(const struct wanted *wanted, const char *name, size_t length)
{
    if (!ends_with(name, length, wanted->function))
        return false;
    size_t start = length - strlen(wanted->function);
    if (start == 0 || wanted->is_whole)
        return start == 0;
    bool follows_go_package = name[start - 1] == '.' || name[start - 1] == '/';
    return ends_with(name, start, "::") ||
           (follows_go_package && !isdigit((unsigned char)name[start]));
}

static bool matches_name(const struct wanted *wanted, const char *name, const char *linkage_name)
{
    if (!strstr(name, wanted->word))
        return false;
    /* Whoever says "store" or "find" does not mean the library's. */
    if (!strstr(wanted->function, "::") && name_is_standard(name, linkage_name))
        return false;
    if (is_ending(wanted, name, strlen(name)))
        return true;
    /* A function's parallel regions are part of it. */
    const char *region = strstr(name, "._omp_fn.");
    if (region && is_ending(wanted, name, (size_t)(region - name)))
        return true;
    if (!strchr(name, '<'))
        return false;
    AUTO_FREE char *simple = name_simplified(name);
    return is_ending(wanted, simple, strlen(simple));
}

static bool matches_linkage(const struct wanted *wanted, const char *linkage_name)
{
    size_t length = strlen(wanted->function);
    return linkage_name && strncmp(linkage_name, wanted->function, length) == 0 &&
           (linkage_name[length] == '\0' || linkage_name[length] == '@' ||
            (linkage_name[length] == '.' && name_is_mangled(linkage_name)));
}

/* Where the parameters are not known, any will do. */
static bool matches_parameters(const struct wanted *wanted, const char *linkage_name)
{
    if (!wanted->parameters || !linkage_name)
        return true;
    AUTO(arena_free) struct arena arena = {0};
    const char *signature = demangle_signature(&arena, linkage_name);
    const char *bare = signature ? without_spaces(&arena, signature) : NULL;
    return !bare || ends_with(bare, strlen(bare), wanted->parameters);
}

static bool matches_definition(const struct wanted *wanted, const struct code_image *image,
                               const struct code_frame *frame)
{
    if (!wanted->file)
        return true;
    if (wanted->line != 0 && wanted->line != frame->origin.line)
        return false;
    return path_ends_with(frame->origin.file ? frame->origin.file : image->path, wanted->file);
}

bool wanted_matches_frame(const struct wanted *wanted, const struct code_image *image,
                          const struct code_frame *frame)
{
    if (!wanted->function)
        return frame->line == wanted->line && frame->file &&
               path_ends_with(frame->file, wanted->file);
    return (matches_name(wanted, frame->name, frame->linkage_name) ||
            matches_name(wanted, frame->origin.name, frame->linkage_name) ||
            matches_linkage(wanted, frame->linkage_name)) &&
           matches_parameters(wanted, frame->linkage_name) &&
           matches_definition(wanted, image, frame);
}

struct symbol_search {
    const struct wanted *wanted;
    struct code_image *image;
    wanted_symbols *found;
    struct map addresses;
};

static bool matches_symbol(const struct symbol_search *search, const struct listed_symbol *symbol)
{
    const struct wanted *wanted = search->wanted;
    if (!strstr(symbol->name, wanted->word))
        return false;
    AUTO(arena_free) struct arena arena = {0};
    if (!matches_linkage(wanted, symbol->name) &&
        !matches_name(wanted, demangle_name(&arena, symbol->name), symbol->name))
        return false;
    if (!wanted->file)
        return matches_parameters(wanted, symbol->name);
    const struct code_place *place = code_image_lookup(search->image, symbol->address, NULL);
    return place->count > 0 && matches_parameters(wanted, symbol->name) &&
           matches_definition(wanted, search->image, outermost_frame(place));
}

static void add_symbol(struct symbol_search *search, struct wanted_symbol symbol)
{
    bool is_new = false;
    map_insert(&search->addresses, symbol.address, &is_new);
    if (is_new)
        vector_push(search->found, symbol);
}

static void visit_symbol(void *context, const struct listed_symbol *symbol)
{
    struct symbol_search *search = context;
    if (!matches_symbol(search, symbol))
        return;
    struct wanted_symbol found = {symbol->name, symbol->address, symbol->size, symbol->is_indirect};
    uint64_t code =
        symbol->is_indirect ? code_image_resolve_indirect(search->image, symbol->name) : 0;
    if (code != 0) {
        const struct code_place *place = code_image_lookup(search->image, code, NULL);
        uint64_t end = place->start + place->size;
        found = (struct wanted_symbol){symbol->name, code, end > code ? end - code : 0, false};
    }
    add_symbol(search, found);
}

/* Reports call a function without a name "[BINARY+0xADDRESS]". */
static void find_unnamed(struct symbol_search *search)
{
    const char *name = search->wanted->function;
    const char *plus = strrchr(name, '+');
    if (name[0] != '[' || !plus)
        return;
    const struct code_place *place =
        code_image_lookup(search->image, strtoull(plus + 1, NULL, 16), NULL);
    const struct code_frame *frame = outermost_frame(place);
    if (frame && strcmp(frame->name, name) == 0)
        add_symbol(search, (struct wanted_symbol){frame->name, place->start, place->size, false});
}

void wanted_find_symbols(const struct wanted *wanted, struct code_image *image,
                         wanted_symbols *found)
{
    if (!wanted->function)
        return;
    struct symbol_search search = {.wanted = wanted, .image = image, .found = found};
    symbolizer_each_symbol(image->symbolizer, visit_symbol, &search);
    find_unnamed(&search);
    map_free(&search.addresses);
}
