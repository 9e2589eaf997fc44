#include "causal/code/candidates.h"

#include "base/file.h"
#include "base/text.h"
#include "causal/code/namesakes.h"
#include "symbols/demangle.h"

#include <inttypes.h>

/* The same for all copies of a function, in any binary, where DWARF says where it is defined.
 * Overloads differ in their lines, or without DWARF in their mangled names. */
static char *key_of_function(const struct code_image *image, const struct code_frame *frame)
{
    const struct function_origin *origin = &frame->origin;
    if (origin->file && origin->line != 0)
        return mem_printf("%s\n%s\n%" PRIu32, origin->name, origin->file, origin->line);
    AUTO(arena_free) struct arena arena = {0};
    const char *name = origin->name;
    if (!frame->file && frame->linkage_name && starts_with(frame->linkage_name, "_Z")) {
        /* Rust's instances of one generic function differ only in their hashes. */
        const char *signature = demangle_signature(&arena, frame->linkage_name);
        name = signature && strchr(signature, '(') ? signature : name;
    }
    return mem_printf("%s\n%s\n%s", name, origin->file ? origin->file : "", image->path);
}

static struct known_candidate *add(struct candidates *candidates, bool is_line)
{
    struct known_candidate *candidate = arena_alloc(&candidates->arena, sizeof *candidate);
    candidate->shown.is_line = is_line;
    vector_push(&candidates->by_number, candidate);
    return candidate;
}

void candidates_add_named(struct candidates *candidates, const char *name, bool is_line)
{
    add(candidates, is_line)->shown.name = name;
}

void candidates_describe(struct candidates *candidates, uint32_t number,
                         const struct sighting *seen)
{
    struct known_candidate *candidate = candidates->by_number.items[number - 1];
    if (candidate->image)
        return;
    const struct code_frame *frame = seen->frame;
    struct code_candidate *shown = &candidate->shown;
    candidate->image = seen->image;
    shown->function = frame->name;
    shown->mangled_name = name_without_clone_suffix(
        &candidates->arena, frame->linkage_name ? frame->linkage_name : frame->name);
    bool by_definition = !shown->is_line && frame->origin.file;
    shown->file = by_definition ? frame->origin.file : frame->file;
    shown->line = by_definition ? frame->origin.line : frame->line;
    shown->binary = seen->image->path;
    shown->address = seen->address;
    shown->symbol_address = shown->is_line ? 0 : seen->place->start;
}

uint32_t candidates_add(struct candidates *candidates, const struct sighting *seen, bool is_line)
{
    const struct code_frame *frame = seen->frame;
    AUTO_FREE char *key = is_line ? mem_printf("%s:%" PRIu32, frame->file, frame->line)
                                  : key_of_function(seen->image, frame);
    bool is_new = false;
    uint32_t number = intern_text(&candidates->keys, key, &is_new) + 1;
    if (is_new) {
        add(candidates, is_line)->shown.name =
            is_line ? interned_text(&candidates->keys, number - 1) : NULL;
        candidates_describe(candidates, number, seen);
    }
    return number;
}

/* How much a name must say to stand for one function alone. */
enum detail { NAME_ALONE, WITH_BASE_NAME, WITH_PATH, WITH_LINE };

static enum detail detail_against(const struct code_candidate *shown, const char *other_file)
{
    if (!shown->file || !other_file)
        return shown->file || other_file ? WITH_BASE_NAME : WITH_LINE;
    if (strcmp(shown->file, other_file) == 0)
        return WITH_LINE;
    bool shares_base_name = strcmp(path_basename(shown->file), path_basename(other_file)) == 0;
    return shares_base_name ? WITH_PATH : WITH_BASE_NAME;
}

/* Namesakes are sought among the symbols rather than the candidates seen so far, so that a function
 * has the same name in every run. */
static enum detail detail_needed(const struct known_candidate *candidate, const char *key)
{
    const struct code_candidate *shown = &candidate->shown;
    struct code_image *image = candidate->image;
    const struct namesake *symbol =
        namesakes_find(&image->namesakes, image->symbolizer, shown->function);
    enum detail needed = NAME_ALONE;
    for (; symbol; symbol = symbol->next) {
        const struct code_place *place = code_image_lookup(image, symbol->address, NULL);
        const struct code_frame *other = outermost_frame(place);
        if (!other || strcmp(other->name, shown->function) != 0)
            continue;
        AUTO_FREE char *other_key = key_of_function(image, other);
        enum detail detail = detail_against(shown, other->origin.file);
        if (strcmp(key, other_key) != 0 && detail > needed)
            needed = detail;
    }
    return needed;
}

static char *name_in_detail(const struct code_candidate *shown, enum detail detail)
{
    const char *place = shown->file ? shown->file : shown->binary;
    if (detail == NAME_ALONE)
        return mem_strdup(shown->function);
    if (detail != WITH_LINE)
        return mem_printf("%s [%s]", shown->function,
                          detail == WITH_PATH ? place : path_basename(place));
    if (shown->line != 0)
        return mem_printf("%s [%s:%" PRIu32 "]", shown->function, path_basename(place),
                          shown->line);
    AUTO(arena_free) struct arena arena = {0};
    const char *signature = demangle_signature(&arena, shown->mangled_name);
    return mem_strdup(signature ? signature : shown->mangled_name);
}

static const char *choose_name(struct candidates *candidates, uint32_t number)
{
    const struct known_candidate *candidate = candidates->by_number.items[number - 1];
    int detail = detail_needed(candidate, interned_text(&candidates->keys, number - 1));
    /* A namesake may also be in another binary, or only ever inlined. */
    for (;; detail++) {
        AUTO_FREE char *name =
            detail <= WITH_LINE
                ? name_in_detail(&candidate->shown, (enum detail)detail)
                : mem_printf("%s #%d", candidate->shown.function, detail - WITH_LINE + 1);
        bool is_free = false;
        uint32_t id = intern_text(&candidates->names, name, &is_free);
        if (is_free)
            return interned_text(&candidates->names, id);
    }
}

const struct code_candidate *candidates_get(struct candidates *candidates, uint32_t number)
{
    struct code_candidate *shown = &candidates->by_number.items[number - 1]->shown;
    if (!shown->name)
        shown->name = choose_name(candidates, number);
    return shown;
}

void candidates_free(struct candidates *candidates)
{
    vector_free(&candidates->by_number);
    interner_free(&candidates->keys);
    interner_free(&candidates->names);
    arena_free(&candidates->arena);
}
