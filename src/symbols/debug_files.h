/* Finds the other files that describe a binary. */
#pragma once

#include "symbols/binary.h"
#include "symbols/symbolizer.h"

/* An ELF file that owns its descriptor. */
struct elf_file {
    struct binary binary;
    char *path;
};

/* Takes over `fd`, which may be -1. NULL if it is not ELF. */
struct elf_file *elf_file_adopt(int fd, const char *path);
void elf_file_close(struct elf_file *file);

/* Where to look for one binary's files, and what went wrong with them. */
struct debug_search {
    const char *path;   /* of the binary */
    const char *folder; /* that holds the binary */
    int root_fd;
    VECTOR(const char *) folders; /* the user's, then the system's */
    const char *complaint;
    struct arena arena;
};

void debug_search_init(struct debug_search *search, const struct symbolizer_request *request);
void debug_search_free(struct debug_search *search);
/* Only the first complaint is kept. */
void debug_search_complain(struct debug_search *search, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

bool binary_has_dwarf(const struct binary *binary);

/* Each of these gives NULL if there is none. */

/* The separate debug file. `binary` and `first_try` may be NULL. */
struct elf_file *find_debug_file(struct debug_search *search, const struct binary *binary,
                                 const char *build_id, const char *first_try);
/* The file into which dwz moved what `debug` shares with others. */
struct elf_file *find_supplement(struct debug_search *search, const struct elf_file *debug);
/* The first of `paths` (NULL-terminated) that `accepts`, each under the program's root or ours. */
struct elf_file *find_elf_file(struct debug_search *search, const char *const *paths,
                               bool (*accepts)(const struct elf_file *, void *), void *context);
/* MiniDebugInfo: the symbol table that is packed into .gnu_debugdata. */
struct elf_file *unpack_mini_debug_info(struct debug_search *search, const struct binary *binary);
