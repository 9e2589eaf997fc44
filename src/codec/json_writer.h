/* Writes JSON to a stream as it comes, with the commas. The stream's owner checks it for errors.
 * `key` is NULL in an array and at the top. */
#pragma once

#include "codec/json_reader.h"

/* Start with `{.out = stream}`. */
struct json_writer {
    FILE *out;
    int lined_depth; /* members down to this depth start a line */

    int depth;
    bool needs_comma;
};

void json_begin_object(struct json_writer *writer, const char *key);
void json_end_object(struct json_writer *writer);
void json_begin_array(struct json_writer *writer, const char *key);
void json_end_array(struct json_writer *writer);

void json_put_string(struct json_writer *writer, const char *key, const char *text);
void json_put_integer(struct json_writer *writer, const char *key, int64_t value);
void json_put_unsigned(struct json_writer *writer, const char *key, uint64_t value);
/* The shortest text that reads back the same; null if it is not finite. */
void json_put_real(struct json_writer *writer, const char *key, double value);
/* Text that is JSON already. */
void json_put_raw(struct json_writer *writer, const char *key, const char *json);

/* The reader's next value as strict JSON on one line, or NULL if it is not whole. The caller frees
 * it. */
char *json_capture(struct json_reader *reader);
/* The same for the first value of a text. */
char *json_capture_text(const char *text);

/* In quotes, as valid UTF-8 with nothing that a terminal would obey. */
void json_write_string(FILE *out, const char *text, size_t size);
