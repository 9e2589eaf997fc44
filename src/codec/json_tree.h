/* One value of a JSON reader as a whole, for files of many small records. Nothing is copied or
 * converted until it is asked for. */
#pragma once

#include "base/arena.h"
#include "codec/json_reader.h"

enum { JSON_MOST_NODES = 1 << 20 };

/* It lasts until the input is read further. Its texts have no NUL after them. */
struct json_node {
    const char *key;  /* of a member of an object */
    const char *text; /* as it is written; a string is without its quotes */
    uint32_t key_size, size;
    uint32_t count; /* of itself and all that it holds, which follow it */
    uint8_t type;   /* enum json_type */
    bool has_escapes;
    uint8_t mark; /* for the caller */
};

/* All zeroes is an empty one. */
struct json_tree {
    VECTOR(struct json_node) nodes; /* the first is the root */
    struct arena keys;              /* those that had escapes */
};

void json_tree_free(struct json_tree *tree);

/* Takes the next value. Any word passes for a literal, such as the nan of printf. */
bool json_take_tree(struct json_reader *reader, struct json_tree *tree);
/* The same for the text of an object or array that was taken before. */
void json_tree_of(const char *text, size_t size, struct json_tree *tree);

/* In an array of objects: forgets a fault, and goes on to what looks like the next object. */
bool json_find_next_object(struct json_reader *reader);
/* The same among objects at the top level, each of which starts a line. */
void json_find_next_line(struct json_reader *reader);

// NOLINTBEGIN(bugprone-macro-parentheses): `member` is the name being declared
#define JSON_EACH(member, node)                                                                    \
    for (__typeof__(&*(node)) member = (node) + 1; member < (node) + (node)->count;                \
         member += member->count)
// NOLINTEND(bugprone-macro-parentheses)

static inline bool json_node_is(const struct json_node *node, const char *text)
{
    return node && node->size == strlen(text) && memcmp(node->text, text, strlen(text)) == 0;
}

static inline bool json_node_key_is(const struct json_node *node, const char *key)
{
    return node->key_size == strlen(key) && memcmp(node->key, key, strlen(key)) == 0;
}

/* All of these take NULL for a node. */

const struct json_node *json_member(const struct json_node *node, const char *key);
/* A string's content, or anything else without its blanks. It lies in `buffer`. */
char *json_node_text(const struct json_node *node, json_text *buffer);
/* As json_integer(). */
bool json_node_integer(const struct json_node *node, int shift, int64_t *value);
