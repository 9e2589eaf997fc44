#include "causal/code/image.h"

#include "base/file.h"

#include "causal/code/namesakes.h"
#include "causal/code/statics.h"
#include "stacks/rules.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <link.h>

struct error *code_image_open(const char *path, struct code_image **result)
{
    AUTO(cleanup_code_image) struct code_image *image = NEW(struct code_image);
    image->path = mem_strdup(path);
    TRY(binary_open_path(path, &image->binary));
    struct symbolizer_request request = {
        .fd = image->binary.fd, .path = image->path, .build_id = "", .root_fd = -1};
    TRY(symbolizer_open(&request, &image->symbolizer));
    *result = TAKE(image);
    return NULL;
}

void code_image_close(struct code_image *image)
{
    if (!image)
        return;
    static_functions_free(image->statics);
    namesakes_free(image->namesakes);
    rules_free(image->rules);
    symbolizer_close(image->symbolizer);
    binary_close(&image->binary);
    interner_free(&image->texts);
    vector_free(&image->frames);
    vector_free(&image->last_functions);
    free(image->path);
    free(image);
}

/* Takes the function's bounds from the unwind table. */
static void find_unnamed(struct code_image *image, uint64_t address, struct symbol_info *info)
{
    const struct symbol_info *last = &image->last_info;
    if (!last->linkage_name && address - last->function_start < last->function_size) {
        info->function_start = last->function_start;
        info->function_size = last->function_size;
        return;
    }
    if (!image->rules)
        image->rules = rules_open(&image->binary);
    struct unwind_rule rule;
    if (rules_compile(image->rules, address, &rule) == CFI_FOUND) {
        info->function_start = rule.function_start;
        info->function_size = rule.function_size;
    }
}

/* A symbolizer keeps each string in one place, so their addresses tell. */
static bool is_as_before(const struct code_image *image, const struct symbol_info *info)
{
    const struct symbol_info *last = &image->last_info;
    if (info->linkage_name != last->linkage_name || info->function_start != last->function_start ||
        info->function_count != last->function_count)
        return false;
    for (size_t i = 0; i < info->function_count; i++) {
        const struct source_function *a = &info->functions[i], *b = &image->last_functions.items[i];
        if (a->name != b->name || a->file != b->file || a->line != b->line)
            return false;
    }
    return true;
}

static const char *outermost_name(struct code_image *image, const struct symbol_info *info)
{
    if (info->linkage_name)
        return info->linkage_name;
    AUTO_FREE char *name =
        mem_printf("[%s+0x%" PRIx64 "]", path_basename(image->path), info->function_start);
    return interned_text(&image->texts, intern_text(&image->texts, name, NULL));
}

static void add_frame(struct code_image *image, const struct symbol_info *info, size_t index)
{
    struct source_function function = {0};
    if (index < info->function_count)
        function = info->functions[index];
    struct code_frame frame = {.name = function.name,
                               .origin = symbolizer_origin(image->symbolizer, index),
                               .file = function.file,
                               .line = function.line};
    frame.linkage_name = frame.origin.linkage_name;
    if (index + 1 >= info->function_count) {
        frame.name = frame.name ? frame.name : outermost_name(image, info);
        frame.linkage_name = info->linkage_name;
        if (!frame.origin.name && !frame.file && info->linkage_name)
            frame.origin.file =
                static_function_file(&image->statics, image->symbolizer, info->function_start);
    }
    frame.origin.name = frame.origin.name ? frame.origin.name : frame.name;
    if (frame.name)
        vector_push(&image->frames, frame);
}

static bool is_stub(const struct code_image *image, const struct symbol_info *info)
{
    const char *name = info->linkage_name;
    uint64_t entry = image->binary.entry;
    if (!name)
        return image->binary.interpreter && entry - info->function_start < info->function_size;
    return strcmp(name, "_start") == 0 || name[0] == '.' || strstr(name, "@plt");
}

const struct code_place *code_image_lookup(struct code_image *image, uint64_t address,
                                           bool *is_same)
{
    struct symbol_info info;
    if (!symbolizer_lookup(image->symbolizer, address, &info))
        info = (struct symbol_info){0};
    if (!info.linkage_name)
        find_unnamed(image, address, &info);
    bool is_unchanged = is_as_before(image, &info);
    if (is_same)
        *is_same = is_unchanged;
    if (is_unchanged)
        return &image->place;

    image->last_info = info;
    image->last_functions.count = 0;
    for (size_t i = 0; i < info.function_count; i++)
        vector_push(&image->last_functions, info.functions[i]);
    image->frames.count = 0;
    bool is_function = info.linkage_name || info.function_size > 0;
    for (size_t i = 0; is_function && (i == 0 || i < info.function_count); i++)
        add_frame(image, &info, i);
    image->place = (struct code_place){.frames = image->frames.items,
                                       .count = image->frames.count,
                                       .start = info.function_start,
                                       .size = info.function_size,
                                       .is_stub = is_stub(image, &info)};
    return &image->place;
}

bool code_image_has_names(const struct code_image *image)
{
    return symbolizer_has_lines(image->symbolizer) || binary_section(&image->binary, ".symtab");
}

uint64_t code_image_resolve_indirect(const struct code_image *image, const char *name)
{
    void *library = dlopen(image->path, RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        return 0;
    AUTO_FREE char *bare = mem_printf("%.*s", (int)strcspn(name, "@"), name);
    uintptr_t code = (uintptr_t)dlsym(library, bare);
    struct link_map *loaded = NULL;
    uint64_t address = 0;
    if (code && dlinfo(library, RTLD_DI_LINKMAP, &loaded) == 0)
        address = code - loaded->l_addr;
    dlclose(library);
    /* The time functions resolve into the vDSO. */
    return binary_segment_at(&image->binary, address) ? address : 0;
}
