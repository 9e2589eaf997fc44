#include "causal/code/labeller.h"

#include "causal/code/candidates.h"
#include "causal/code/runtime.h"
#include "causal/code/scope.h"
#include "causal/code/wanted.h"

/* Code that a symbol of one of the names covers. Lookups give a function only its usual name, so
 * this is how its aliases match. */
struct named_range {
    uint64_t start, size;
    uint32_t bit;
};

struct known_binary {
    struct code_image *image; /* NULL if it cannot be read */
    struct linked_runtime runtime;
    VECTOR(struct named_range) ranges;
    bool has_complained;
};

struct labeller {
    struct labeller_options options;
    struct wanted names[LABEL_MOST_NAMES];
    struct interner paths;
    VECTOR(struct known_binary) binaries; /* by the ids of the paths */
    struct candidates candidates;
    struct interner notes;
    uint32_t notes_taken;
    struct arena arena;
};

struct error *labeller_new(const struct labeller_options *options, struct labeller **result)
{
    if (options->only_count > LABEL_MOST_NAMES)
        return error_usage("at most %d names can be tried in one run, not %zu", LABEL_MOST_NAMES,
                           options->only_count);
    struct labeller *labeller = NEW(struct labeller);
    labeller->options = *options;
    for (size_t i = 0; i < options->only_count; i++) {
        struct error *error = wanted_parse(&labeller->arena, options->only[i], &labeller->names[i]);
        if (error) {
            labeller_free(labeller);
            return error;
        }
        candidates_add_named(&labeller->candidates, options->only[i], !labeller->names[i].function);
    }
    *result = labeller;
    return NULL;
}

void labeller_free(struct labeller *labeller)
{
    if (!labeller)
        return;
    VECTOR_EACH (binary, &labeller->binaries) {
        code_image_close(binary->image);
        linked_runtime_free(&binary->runtime);
        vector_free(&binary->ranges);
    }
    vector_free(&labeller->binaries);
    candidates_free(&labeller->candidates);
    interner_free(&labeller->paths);
    interner_free(&labeller->notes);
    arena_free(&labeller->arena);
    free(labeller);
}

/* Frees `text`. */
static void add_note(struct labeller *labeller, char *text)
{
    intern_text(&labeller->notes, text, NULL);
    free(text);
}

const char *labeller_take_note(struct labeller *labeller)
{
    if (labeller->notes_taken == labeller->notes.keys.count)
        return NULL;
    return interned_text(&labeller->notes, labeller->notes_taken++);
}

bool labeller_covers(struct labeller *labeller, const char *path, bool is_executable)
{
    bool is_file = path[0] && path[0] != '[' && strcmp(path, "linux-vdso.so.1") != 0;
    return is_file && !binary_is_tares(path) &&
           (labeller->options.only_count > 0 ||
            binary_is_in_scope(&labeller->options, path, is_executable));
}

static void find_named_ranges(const struct labeller *labeller, struct known_binary *binary)
{
    for (uint32_t i = 0; i < labeller->options.only_count; i++) {
        AUTO_VECTOR wanted_symbols symbols = {0};
        wanted_find_symbols(&labeller->names[i], binary->image, &symbols);
        VECTOR_EACH (symbol, &symbols)
            vector_push(&binary->ranges, (struct named_range){symbol->address, symbol->size, i});
    }
}

static struct known_binary open_binary(struct labeller *labeller, const char *path)
{
    struct known_binary binary = {0};
    struct error *error = code_image_open(path, &binary.image);
    if (error) {
        add_note(labeller, mem_printf("%s, so its time goes to its callers.", error->message));
        error_free(error);
    } else if (labeller->options.only_count > 0) {
        find_named_ranges(labeller, &binary);
    } else {
        binary.runtime = linked_runtime_find(binary.image);
        if (labeller->options.by_line && !symbolizer_has_lines(binary.image->symbolizer))
            add_note(labeller, mem_printf("%s has no debug information, so its lines cannot be "
                                          "tried: build it with -g, or use --by function.",
                                          path));
    }
    return binary;
}

static uint32_t label_by_scope(struct labeller *labeller, const struct known_binary *binary,
                               struct sighting seen)
{
    if (linked_runtime_holds(&binary->runtime, seen.place))
        return 0;
    seen.frame = frame_in_scope(&labeller->options, seen.place);
    return seen.frame ? candidates_add(&labeller->candidates, &seen, labeller->options.by_line) : 0;
}

static uint32_t label_by_names(struct labeller *labeller, struct sighting seen)
{
    uint32_t label = 0;
    for (size_t depth = 0; depth < seen.place->count && !seen.place->is_stub; depth++) {
        seen.frame = &seen.place->frames[depth];
        for (uint32_t i = 0; i < labeller->options.only_count; i++) {
            if (wanted_matches_frame(&labeller->names[i], seen.image, seen.frame)) {
                label |= UINT32_C(1) << i;
                candidates_describe(&labeller->candidates, i + 1, &seen);
            }
        }
    }
    return label;
}

static void add_named_ranges(struct labeller *labeller, const struct known_binary *binary,
                             uint64_t first, uint32_t labels[LABEL_BLOCK])
{
    VECTOR_EACH (range, &binary->ranges) {
        if (range->start >= first + LABEL_BLOCK || range->start + range->size <= first)
            continue;
        for (size_t i = 0; i < LABEL_BLOCK; i++)
            if (first + i - range->start < range->size)
                labels[i] |= UINT32_C(1) << range->bit;
        const struct code_place *place = code_image_lookup(binary->image, range->start, NULL);
        if (place->count > 0)
            candidates_describe(
                &labeller->candidates, range->bit + 1,
                &(struct sighting){binary->image, range->start, place, outermost_frame(place)});
    }
}

void labeller_fill(struct labeller *labeller, const char *path, bool is_executable, uint64_t first,
                   uint32_t labels[LABEL_BLOCK])
{
    memset(labels, 0, LABEL_BLOCK * sizeof *labels);
    if (!labeller_covers(labeller, path, is_executable))
        return;
    bool is_new = false;
    uint32_t id = intern_text(&labeller->paths, path, &is_new);
    if (is_new)
        vector_push(&labeller->binaries, open_binary(labeller, path));
    struct known_binary *binary = &labeller->binaries.items[id];
    if (!binary->image)
        return;

    for (size_t i = 0; i < LABEL_BLOCK; i++) {
        bool is_same = false;
        struct sighting seen = {.image = binary->image, .address = first + i};
        seen.place = code_image_lookup(binary->image, seen.address, &is_same);
        if (i > 0 && is_same)
            labels[i] = labels[i - 1];
        else if (labeller->options.only_count > 0)
            labels[i] = label_by_names(labeller, seen);
        else
            labels[i] = label_by_scope(labeller, binary, seen);
    }
    add_named_ranges(labeller, binary, first, labels);

    const char *complaint = symbolizer_complaint(binary->image->symbolizer);
    if (complaint && !binary->has_complained)
        add_note(labeller, mem_printf("%s.", complaint));
    binary->has_complained = complaint != NULL;
}

size_t labeller_candidate_count(const struct labeller *labeller)
{
    return labeller->candidates.by_number.count;
}

const struct code_candidate *labeller_candidate(struct labeller *labeller, uint32_t number)
{
    return candidates_get(&labeller->candidates, number);
}
