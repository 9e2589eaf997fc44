/* Pulls JSON from an input, value by value, in memory that does not grow with it.
 *
 *     if (json_enter_object(reader))
 *         while (json_next_key(reader))
 *             if (json_key_is(reader, "time")) json_integer(reader, 0, &time);
 *
 * A value that is not taken is skipped, and so is one of another type than was asked for, which
 * gives false. What was entered must be read to its end. After a fault, or where the input is cut
 * short, every call gives false, so one look at json_is_whole() at the end of a record will do.
 *
 * It also takes what real writers emit: a comma before a closing bracket, NaN and Infinity, numbers
 * in quotes, raw control characters and bad UTF-8 in strings, and several values in a row. */
#pragma once

#include "base/input.h"
#include "base/vector.h"

enum { JSON_MOST_DEPTH = 512 };

enum json_type { JSON_NONE, JSON_OBJECT, JSON_ARRAY, JSON_STRING, JSON_LITERAL };

typedef VECTOR(char) json_text;

/* Start with `{.input = input}`. */
struct json_reader {
    struct input *input;
    bool is_cut_short;
    const char *fault; /* what is wrong at the input's offset */

    /* The rest is private. */
    json_text key, text;
    bool owes_value, is_first;
    int depth;
    uint64_t line_feeds;
};

void json_reader_free(struct json_reader *reader);

static inline bool json_is_whole(const struct json_reader *reader)
{
    return !reader->fault && !reader->is_cut_short;
}

/* The fault, with the input's name and the place; NULL if there is none. */
MUST_CHECK struct error *json_fault(const struct json_reader *reader);

/* Whether another value follows at the top level. Call it before each of those. */
bool json_next_document(struct json_reader *reader);
/* Of the next value. A literal is a number, true, false or null. */
enum json_type json_peek(struct json_reader *reader);

bool json_enter_object(struct json_reader *reader);
bool json_next_key(struct json_reader *reader);
bool json_enter_array(struct json_reader *reader);
bool json_next_item(struct json_reader *reader);

/* It lasts until the next key. */
static inline const char *json_key(const struct json_reader *reader)
{
    return reader->key.items;
}

static inline bool json_key_is(const struct json_reader *reader, const char *name)
{
    return reader->key.count == strlen(name) && memcmp(reader->key.items, name, strlen(name)) == 0;
}

/* Goes on to the next key of either name. The second may be NULL. */
static inline bool json_find_key(struct json_reader *reader, const char *name, const char *other)
{
    while (json_next_key(reader)) {
        if (json_key_is(reader, name) || (other && json_key_is(reader, other)))
            return true;
    }
    return false;
}

/* These give NULL for false, and their text lasts until the next value. \u0000 becomes U+FFFD. */
const char *json_string(struct json_reader *reader);
/* A string, or a literal as it is written. */
const char *json_scalar(struct json_reader *reader);

/* Exact, and times 10 to the power `shift`. With false the result is as it was. */
bool json_integer(struct json_reader *reader, int shift, int64_t *value);
bool json_unsigned(struct json_reader *reader, uint64_t *value);
bool json_real(struct json_reader *reader, double *value);

void json_skip(struct json_reader *reader);

/* Before a document, passes the lines that start with "#" or "//". */
void json_pass_comments(struct json_reader *reader);
