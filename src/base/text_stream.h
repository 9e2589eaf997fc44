/* Printing into memory. */
#pragma once

#include <stdio.h>

/* Like open_memstream(), which silently drops text when memory runs out. Neither this nor fclose()
 * fails. After that `*text` ends in NUL, and the caller frees it. `size` may be NULL. */
FILE *text_stream_open(char **text, size_t *size) __attribute__((returns_nonnull));
