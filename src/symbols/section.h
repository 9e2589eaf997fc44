/* The content of an ELF section, read and decompressed piece by piece as it is asked for. */
#pragma once

#include "base/cursor.h"
#include "symbols/binary.h"

struct section;

/* NULL if the binary has no such section. ".debug_x" also finds ".zdebug_x". The binary's
 * descriptor must stay open. The functions below take NULL for an empty section. */
struct section *section_open(const struct binary *binary, const char *name);
struct section *section_open_header(const struct binary *binary,
                                    const struct binary_section *header);
/* Treats `size` bytes at `address` as a section, or as many as its segment has. */
struct section *section_open_range(const struct binary *binary, uint64_t address, uint64_t size);
void section_close(struct section *section);

uint64_t section_size(const struct section *section);
/* Whether some of it could not be read or decompressed, or the file has been written to. */
bool section_is_damaged(const struct section *section);

/* A cursor over `size` bytes at `offset`, or as many as there are. It has failed if they cannot be
 * read. The bytes last until the section is closed, as do strings. */
struct cursor section_view(struct section *section, uint64_t offset, uint64_t size);
/* NULL if there is no string at `offset`. */
const char *section_string(struct section *section, uint64_t offset);

/* Gives back the memory of a part where it is cheap to read again. Views of it are then void. */
void section_forget(struct section *section, uint64_t offset, uint64_t size);
/* Reads all of it, so that the descriptor may be closed. */
void section_detach(struct section *section);

/* Each of these is as binary_copy(). */
bool binary_copy_section(const struct binary *binary, const char *name,
                         struct binary_bytes *copy); /* decompressed */
bool binary_eh_frame_header(const struct binary *binary, struct binary_bytes *copy);
/* Without section headers, it runs on to the end of its segment. */
bool binary_eh_frame(const struct binary *binary, struct binary_bytes *copy);
bool binary_debug_frame(const struct binary *binary, struct binary_bytes *copy);
