/* The binaries that the recorded processes map. Processes share a module, and with it the rules
 * compiled and the frames made for it. */
#pragma once

#include "base/interner.h"
#include "stacks/locate.h"
#include "stacks/naming.h"
#include "stacks/rules.h"

/* One address of a module. */
struct place {
    struct module *module;
    uint64_t address;
    uint32_t frame_id; /* NO_ID until it is part of a stack */
    bool has_rule, has_code, has_read_code;
    uint64_t code;           /* the 8 bytes there, for where there is no rule */
    struct unwind_rule rule; /* only as long as it needs to be */
};

struct module {
    struct code_file file; /* never changes; its fd is -1 if the file could not be had */
    char *problem;         /* why it cannot be read; NULL if it can */
    struct binary binary;
    int64_t file_size, file_mtime_ns; /* NO_NUMBER if it was not read from a file */
    unsigned users;
    bool is_sampled; /* then it stays to the end: its frames may still be waiting for names */
    bool has_corrupt_rules, is_reported;
    struct rules *rules;
    struct map places;      /* by address */
    struct map mapping_ids; /* by the file offset of the segment */
    struct arena arena;
    uint32_t key;
};

struct module_set {
    struct interner keys;
    VECTOR(struct module *) by_key; /* NULL once it is freed */
    struct map last_by_name;        /* the key of the module last seen at a path and inode */
};

/* The module for a mapping of a file or of the vDSO, with one more user. */
struct module *module_acquire(struct module_set *set, const struct mapping_event *event);
void module_release(struct module_set *set, struct module *module);
void module_set_free(struct module_set *set);

struct place *module_compile_place(struct module *module, uint64_t address)
    __attribute__((returns_nonnull));

static inline struct place *module_place(struct module *module, uint64_t address)
{
    struct place *place = map_pointer(&module->places, address);
    return place ? place : module_compile_place(module, address);
}

bool module_read_code(struct module *module, uint64_t address, uint64_t *word);
