/* The runtime is one object file, so its functions lie side by side. A program may have a folder
 * src/runtime too, so only the neighbours of a function that is surely ours count. */
#include "causal/code/runtime.h"

#include "causal/code/spelling.h"

struct symbol_starts {
    VECTOR(uint64_t) addresses;
    size_t anchor; /* its index plus 1 */
};

static void add_start(void *context, const struct listed_symbol *symbol)
{
    struct symbol_starts *starts = context;
    vector_push(&starts->addresses, symbol->address);
    if (strcmp(symbol->name, "tare_progress_named") == 0)
        starts->anchor = starts->addresses.count;
}

static const char *file_of(const struct code_place *place)
{
    return place->count ? outermost_frame(place)->origin.file : NULL;
}

/* False if the function is not the runtime's. */
static bool add_function(struct linked_runtime *runtime, struct code_image *image, uint64_t address)
{
    const char *file = file_of(code_image_lookup(image, address, NULL));
    if (!file || !(strstr(file, "src/runtime/") || strstr(file, "src/wire/")))
        return false;
    map_insert(&runtime->files, (uintptr_t)file, NULL);
    return true;
}

struct linked_runtime linked_runtime_find(struct code_image *image)
{
    struct linked_runtime runtime = {0};
    struct symbol_starts starts = {0};
    symbolizer_each_symbol(image->symbolizer, add_start, &starts);
    const uint64_t *addresses = starts.addresses.items;
    size_t before = starts.anchor, after = starts.anchor;
    while (before > 0 && add_function(&runtime, image, addresses[before - 1]))
        before--;
    while (before < after && after < starts.addresses.count &&
           add_function(&runtime, image, addresses[after]))
        after++;
    vector_free(&starts.addresses);
    return runtime;
}

bool linked_runtime_holds(const struct linked_runtime *runtime, const struct code_place *place)
{
    if (place->count == 0)
        return false;
    const struct code_frame *outermost = outermost_frame(place);
    if (!outermost->file)
        return starts_with(outermost->name, "tare_");
    return map_find(&runtime->files, (uintptr_t)file_of(place)) != NULL;
}

void linked_runtime_free(struct linked_runtime *runtime)
{
    map_free(&runtime->files);
}
