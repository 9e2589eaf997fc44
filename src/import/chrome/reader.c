/* What all kinds of event need: their texts, and a place to wait. */
#include "import/chrome/reader.h"

#include <inttypes.h>

enum { MOST_MEMOS = 100000, PILE_MEMORY = 8 << 20 };

int64_t *reader_memo_of_hash(struct chrome_reader *reader, uint64_t hash, bool *is_new)
{
    if (reader->memo.count >= MOST_MEMOS)
        map_free(&reader->memo);
    return &map_insert(&reader->memo, hash, is_new)->number;
}

int64_t *reader_memo(struct chrome_reader *reader, enum memo_purpose purpose,
                     const struct json_node *node, bool *is_new)
{
    return reader_memo_of_hash(reader, node_hash(node, 0) + purpose, is_new);
}

int64_t reader_text(struct chrome_reader *reader, const struct json_node *node)
{
    if (!node)
        return NO_NUMBER;
    bool is_new;
    int64_t *text = reader_memo(reader, MEMO_TEXT, node, &is_new);
    if (is_new)
        *text = trace_text(reader->trace, reader_string(reader, node));
    return *text;
}

void reader_skip(struct chrome_reader *reader, const struct event *event, const char *reason)
{
    trace_skip(reader->trace, "byte %" PRIu64 ": %s", event->offset, reason);
}

void reader_put_aside(struct chrome_reader *reader, enum pile pile, const struct event *event)
{
    if (!reader->piles[pile])
        reader->piles[pile] = sorter_new(PILE_MEMORY);
    const struct json_node *root = event->tree.nodes.items;
    json_text *record = &reader->text;
    record->count = sizeof event->offset + root->size;
    vector_reserve(record, record->count);
    memcpy(record->items, &event->offset, sizeof event->offset);
    memcpy(record->items + sizeof event->offset, root->text, root->size);
    if (!reader->error)
        reader->error = sorter_add(reader->piles[pile], pile == PILE_BY_TIME ? event->ts : 0,
                                   record->items, record->count);
}

bool reader_take_back(struct chrome_reader *reader, enum pile pile, struct event *event)
{
    int64_t key;
    struct cursor record;
    if (!reader->piles[pile] || reader->error ||
        !sorter_next(reader->piles[pile], &key, &record, &reader->error))
        return false;
    event->offset = cursor_u64(&record);
    json_tree_of((const char *)record.bytes + record.at, cursor_left(&record), &event->tree);
    event_read(event, &reader->vocabulary);
    return true;
}
