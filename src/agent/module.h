/* A loaded object, read from memory: its code, its unwind table and its file. Async-signal-safe. */
#pragma once

#include "agent/loader.h"
#include "unwind/cfi.h"

#include <elf.h>
#include <limits.h>

struct module {
    struct loaded_object object;
    uint64_t name_hash;
    uint64_t end;
    bool is_permanent;
    const Elf64_Phdr *segments;
    size_t segment_count;
    uint64_t entry;         /* in its own addresses; 0 unless a process can start there */
    struct cfi_table table; /* `header.bytes` is NULL if it has none */
};

/* Working memory, kept off the handler's stack. */
struct module_paths {
    char name[PATH_MAX], resolved[PATH_MAX];
};

void module_start(void);
/* False if `address` is not in an object. */
bool module_read(struct module *module, struct probe *probe, uint64_t address,
                 struct module_paths *paths);
/* Whether the same object still holds `address`. */
bool module_is_current(const struct module *module, struct probe *probe, uint64_t address,
                       struct module_paths *paths);
bool module_has_code_at(const struct module *module, uint64_t address);
/* Its file, by the loader's name for it, which stays in `paths->name`. Empty if that is gone. */
const char *module_path(const struct module *module, struct probe *probe,
                        struct module_paths *paths);
/* Tells the recorder of its executable segments. False if that was lost. */
bool module_announce(const struct module *module, struct probe *probe, struct module_paths *paths);
