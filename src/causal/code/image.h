/* One binary, opened to say which functions and lines an address belongs to. */
#pragma once

#include "base/interner.h"
#include "symbols/binary.h"
#include "symbols/survey.h"

/* One function of the chain at an address. Its strings last as long as the image. */
struct code_frame {
    const char *name;              /* as reports show it */
    const char *linkage_name;      /* NULL if unknown */
    struct function_origin origin; /* its name is never NULL */
    const char *file;              /* with `line`: where in the function the address is */
    uint32_t line;
};

/* It lasts until the image's next lookup. */
struct code_place {
    const struct code_frame *frames; /* most deeply inlined first */
    size_t count;                    /* 0 between functions */
    uint64_t start, size;            /* of the out-of-line function, or of this part of it */
    bool is_stub;                    /* part of a PLT, or the program's entry */
};

/* That of the out-of-line function; NULL between functions. */
static inline const struct code_frame *outermost_frame(const struct code_place *place)
{
    return place->count ? &place->frames[place->count - 1] : NULL;
}

struct code_image {
    char *path;
    struct binary binary;
    struct symbolizer *symbolizer;
    struct rules *rules; /* once an address had no name */
    struct static_functions *statics;
    struct namesakes *namesakes;
    struct interner texts;

    struct code_place place;
    VECTOR(struct code_frame) frames;
    struct symbol_info last_info;
    VECTOR(struct source_function) last_functions;
};

MUST_CHECK struct error *code_image_open(const char *path, struct code_image **image);
void code_image_close(struct code_image *image);
static inline void cleanup_code_image(struct code_image **image)
{
    code_image_close(*image);
}

/* `is_same` says that nothing differs from the lookup before, and may be NULL. */
const struct code_place *code_image_lookup(struct code_image *image, uint64_t address,
                                           bool *is_same) __attribute__((returns_nonnull));

/* Whether it has a full symbol table or DWARF, so that every function has a name. */
bool code_image_has_names(const struct code_image *image);

/* Where the code of the indirect function `name` is, or 0. Only tare's own loader can be asked, so
 * this is known just of the libraries that tare uses too, such as libc. */
uint64_t code_image_resolve_indirect(const struct code_image *image, const char *name);
