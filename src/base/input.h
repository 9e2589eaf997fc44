/* Reads a file or a pipe once, from start to end, in bounded memory. What the caller sees is free
 * of gzip, zstd and xz, and text is UTF-8 with no byte-order mark. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

/* Of a line, or of anything else that must be seen at once. */
#define INPUT_WINDOW_LIMIT ((size_t)64 << 20)

struct input {
    /* The bytes at hand. A reader moves `at` over those that it has used. `*end` is NUL. */
    const char *at, *end;
    const char *name;    /* for messages */
    bool is_cut_short;   /* a compressed stream ended in the middle */
    struct error *error; /* why nothing more comes; the input owns it */

    /* The rest is private. */
    uint64_t end_offset;
    struct input_layer *layer;
};

/* "-" is standard input. Close it even after a failure. */
MUST_CHECK struct error *input_open(const char *path, struct input *input);
/* The bytes of a copy of the descriptor, taken as they are. */
MUST_CHECK struct error *input_open_plain(int fd, const char *name, struct input *input);
void input_close(struct input *input);

/* Borrows the text, which is taken as it is and has a NUL byte after it. It needs no closing. */
static inline struct input input_of_text(const char *name, const char *text, size_t size)
{
    return (struct input){.at = text, .end = text + size, .name = name, .end_offset = size};
}

/* Brings at least `wanted` bytes to hand, if so many are left, and returns how many are. It may
 * move them. */
size_t input_fill(struct input *input, size_t wanted);

/* The descriptor of the regular file whose bytes are the content, at the same offsets; else -1. */
int input_file(const struct input *input);

/* Of `at`, in the content. */
static inline uint64_t input_offset(const struct input *input)
{
    return input->end_offset - (uint64_t)(input->end - input->at);
}

/* Real profiles shrink up to about 100 times. */
enum { INPUT_MOST_EXPANSION = 500 };

/* Whether its content so far, and `more` bytes that a reader unpacked from that, make it a bomb. */
bool input_expands_too_far(const struct input *input, uint64_t more);

struct input_line {
    const char *text; /* without its ending, and with no NUL; it lasts until the next read */
    size_t size;
    bool has_ending;
};

/* Takes the next line, which LF, CRLF or CR ends. False at the end, and on failure. */
bool input_read_line(struct input *input, struct input_line *line);
