/* Looks for a function by name: among the symbols, which is quick, and among inlined copies. */
#include "causal/code/search.h"

#include "base/file.h"
#include "causal/code/listing.h"
#include "causal/code/scope.h"
#include "symbols/demangle.h"

/* How much DWARF is read merely to warn of inlined copies. It starts with the function's own unit,
 * which is where a compiler inlines it most. */
enum { BYTES_FOR_A_WARNING = 8 << 20 };

struct copies {
    struct name_search *search;
    struct code_image *image;
    struct interner hosts;   /* the functions that it is inlined into */
    wanted_symbols unlisted; /* out of line, under another symbol */
};

static void copies_free(struct copies *copies)
{
    interner_free(&copies->hosts);
    vector_free(&copies->unlisted);
}

static bool visit_copy(void *context, uint64_t address)
{
    struct copies *copies = context;
    const struct wanted *wanted = &copies->search->wanted;
    const struct code_place *place = code_image_lookup(copies->image, address, NULL);
    if (place->count == 0)
        return true;
    const struct code_frame *host = outermost_frame(place);
    if (wanted_matches_frame(wanted, copies->image, host)) {
        if (copies->unlisted.count == 0 || vector_last(&copies->unlisted).address != place->start)
            vector_push(&copies->unlisted,
                        (struct wanted_symbol){host->linkage_name ? host->linkage_name : host->name,
                                               place->start, place->size, false});
    } else {
        for (size_t i = 0; i + 1 < place->count; i++)
            if (wanted_matches_frame(wanted, copies->image, &place->frames[i]))
                intern_text(&copies->hosts, host->name, NULL);
    }
    return copies->search->needs_entries || copies->hosts.keys.count + copies->unlisted.count == 0;
}

static void find_copies(struct copies *copies, uint64_t first_address, uint64_t most_bytes)
{
    symbolizer_survey(copies->image->symbolizer, &(struct survey){.context = copies,
                                                                  .visit_copy = visit_copy,
                                                                  .first_address = first_address,
                                                                  .most_bytes = most_bytes});
}

/* These are reached from within the function, or from its inlined beginning. */
static bool is_inner_part(const struct wanted *wanted, const char *symbol)
{
    return strstr(symbol, ".cold") || strstr(symbol, ".part.") ||
           (strstr(symbol, "._omp_fn.") && !strstr(wanted->function, "._omp_fn."));
}

static bool is_named_in_full(struct name_search *search, const struct wanted_symbol *symbol)
{
    return strcmp(demangle_name(&search->arena, symbol->name), search->wanted.function) == 0;
}

/* Keeps those that a call enters. A function of just this name hides methods that end in it. */
static void keep_entries(struct name_search *search, wanted_symbols *symbols)
{
    bool has_full_name = false;
    VECTOR_EACH (symbol, symbols)
        has_full_name |= is_named_in_full(search, symbol);
    AUTO(map_free) struct map addresses = {0};
    size_t kept = 0;
    VECTOR_EACH (symbol, symbols) {
        bool is_new = false;
        map_insert(&addresses, symbol->address, &is_new);
        if (is_new && !is_inner_part(&search->wanted, symbol->name) &&
            (!has_full_name || is_named_in_full(search, symbol)))
            symbols->items[kept++] = *symbol;
    }
    symbols->count = kept;
}

/* The distinct functions among the symbols, in a form that names each alone. */
static void list_functions(struct name_search *search, struct code_image *image,
                           const wanted_symbols *symbols, struct interner *functions)
{
    enum { MOST_PLACED = 16 }; /* each may need a unit read */
    VECTOR_EACH (symbol, symbols) {
        const char *name = demangle_name(&search->arena, symbol->name);
        if (strstr(name, "._omp_fn."))
            continue;
        struct function_origin origin = {0};
        if (symbols->count > 1 && symbols->count <= MOST_PLACED) {
            const struct code_place *place = code_image_lookup(image, symbol->address, NULL);
            if (place->count > 0)
                origin = outermost_frame(place)->origin;
        }
        const char *signature = demangle_signature(&search->arena, symbol->name);
        AUTO_FREE char *text = NULL;
        if (signature && strchr(signature, '('))
            text = mem_printf("'%s'", signature);
        else if (origin.file)
            text = mem_printf("'%s [%s]'", name, path_basename(origin.file));
        else
            text = mem_printf("'%s'", name);
        intern_text(functions, text, NULL);
    }
}

/* NULL if it is one function. */
static char *ambiguity(struct name_search *search, struct code_image *image,
                       const wanted_symbols *symbols)
{
    AUTO(interner_free) struct interner functions = {0};
    list_functions(search, image, symbols, &functions);
    if (functions.keys.count < 2)
        return NULL;
    AUTO_FREE char *list = listing_text(&functions);
    return mem_printf("'%s' stands for %zu functions together: %s", search->wanted.text,
                      functions.keys.count, list);
}

static bool refuse_indirect(struct name_search *search, const struct code_image *image,
                            const wanted_symbols *symbols)
{
    VECTOR_EACH (symbol, symbols)
        if (!symbol->is_unresolved)
            return false;
    search_conclude(search, CODE_INDIRECT,
                    mem_printf("'%s' in %s is an indirect function, whose code is chosen at run "
                               "time; name the version that a profile shows, or a caller",
                               search->wanted.text, image->path));
    return true;
}

static void take_entries(struct name_search *search, struct code_image *image,
                         const wanted_symbols *entries, const struct interner *hosts)
{
    const char *name = search->wanted.text;
    VECTOR_EACH (entry, entries)
        if (!entry->is_unresolved)
            search_add_entry(search, entry->address);
    AUTO_FREE char *several = ambiguity(search, image, entries);
    size_t count = search->finding.entry_count;
    if (count > CODE_MOST_ENTRIES) {
        search_conclude(search, CODE_TOO_MANY,
                        mem_printf("'%s' has %zu entries in %s, and the processor can watch %d%s%s",
                                   name, count, image->path, CODE_MOST_ENTRIES, several ? "; " : "",
                                   several ? several : ""));
    } else if (hosts->keys.count > 0) {
        AUTO_FREE char *list = listing_text(hosts);
        search_conclude(
            search, CODE_FOUND,
            mem_printf("'%s' is also inlined into %s, where its calls are not counted%s%s", name,
                       list, several ? "; " : "", several ? several : ""));
    } else {
        search_conclude(search, CODE_FOUND, TAKE(several));
    }
}

bool search_symbols(struct name_search *search, struct code_image *image)
{
    AUTO_VECTOR wanted_symbols symbols = {0};
    wanted_find_symbols(&search->wanted, image, &symbols);
    if (search->needs_entries)
        keep_entries(search, &symbols);
    if (symbols.count == 0)
        return false;
    if (refuse_indirect(search, image, &symbols))
        return true;
    if (!search->needs_entries) {
        search_conclude(search, CODE_FOUND, ambiguity(search, image, &symbols));
        return true;
    }
    AUTO(copies_free) struct copies copies = {.search = search, .image = image};
    find_copies(&copies, symbols.items[0].address, BYTES_FOR_A_WARNING);
    take_entries(search, image, &symbols, &copies.hosts);
    return true;
}

bool search_inlined(struct name_search *search, struct code_image *image)
{
    AUTO(copies_free) struct copies copies = {.search = search, .image = image};
    find_copies(&copies, 0, 0);
    if (copies.hosts.keys.count + copies.unlisted.count == 0)
        return false;
    keep_entries(search, &copies.unlisted);
    if (!search->needs_entries) {
        search_conclude(search, CODE_FOUND, NULL);
    } else if (copies.unlisted.count > 0) {
        take_entries(search, image, &copies.unlisted, &copies.hosts);
    } else {
        AUTO_FREE char *list = listing_text(&copies.hosts);
        search_conclude(
            search, CODE_INLINED,
            mem_printf("'%s' has no entry of its own in %s: it is inlined into %s; name "
                       "a line of it as FILE:LINE, or mark it noinline",
                       search->wanted.text, image->path, list[0] ? list : "its callers"));
    }
    return true;
}

/* Offers as many parts of the qualified name as were typed. */
static void offer_function(struct name_search *search, const char *name)
{
    AUTO_FREE char *simple = name_simplified(name);
    size_t parts = 1;
    for (const char *at = search->wanted.function; (at = strstr(at, "::")); at += 2)
        parts++;
    const char *start = simple + strlen(simple);
    for (; start > simple; start--)
        if (start - simple >= 2 && start[-1] == ':' && start[-2] == ':' && --parts == 0)
            break;
    const char *colon = strrchr(simple, ':');
    if (!colon || strcmp(colon + 1, search->wanted.word) != 0) {
        search_offer(search, start);
    } else if (search->near.count == 0 || search->near.best[0].distance > 0) {
        /* The name is right, and what it is in is wrong or missing. */
        search->near.best[0].name = arena_strdup(&search->arena, simple);
        search->near.best[0].distance = 0;
        search->near.count = 1;
    }
}

static void offer_symbol(void *context, const struct listed_symbol *symbol)
{
    AUTO(arena_free) struct arena arena = {0};
    offer_function(context, demangle_name(&arena, symbol->name));
}

struct offering {
    struct name_search *search;
    struct code_image *image;
    struct map offered; /* by the addresses of the names */
};

static bool offer_copy(void *context, uint64_t address)
{
    struct offering *offering = context;
    const struct code_place *place = code_image_lookup(offering->image, address, NULL);
    for (size_t i = 0; i + 1 < place->count; i++) {
        bool is_new = false;
        map_insert(&offering->offered, (uintptr_t)place->frames[i].name, &is_new);
        if (is_new)
            offer_function(offering->search, place->frames[i].name);
    }
    return true;
}

void suggest_functions(struct name_search *search, struct code_image *image)
{
    symbolizer_each_symbol(image->symbolizer, offer_symbol, search);
    if (binary_is_runtime(image->path))
        return;
    struct offering offering = {.search = search, .image = image};
    symbolizer_survey(image->symbolizer, &(struct survey){.context = &offering,
                                                          .visit_copy = offer_copy,
                                                          .most_bytes = BYTES_FOR_A_WARNING});
    map_free(&offering.offered);
}
