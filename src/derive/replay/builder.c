#include "derive/replay/builder.h"

void builder_free(struct builder *builder)
{
    sqlite3_finalize(builder->find_string);
    map_free(&builder->names);
    vector_free(&builder->traits);
    interner_free(&builder->activities);
    interner_free(&builder->scopes);
    vector_free(&builder->calls);
    VECTOR_EACH (thread, &builder->threads)
        vector_free(&thread->open);
    vector_free(&builder->threads);
    vector_free(&builder->pauses);
    vector_free(&builder->thread_edges);
    vector_free(&builder->tasks);
    VECTOR_EACH (stream, &builder->streams)
        vector_free(&stream->tasks);
    vector_free(&builder->streams);
    vector_free(&builder->rank_streams);
    map_free(&builder->stream_places);
}

uint32_t builder_add_name(struct builder *builder, const char *text)
{
    bool is_new;
    uint32_t name = intern_text(&builder->graph->names, text, &is_new);
    if (is_new)
        vector_push(&builder->traits, runtime_call_of(text));
    return name;
}

struct error *builder_name(struct builder *builder, sqlite3_stmt *row, int column, uint32_t *name)
{
    int64_t string_id = sql_column_number(row, column);
    bool is_new, has_row;
    union map_value *known = map_insert(&builder->names, (uint64_t)string_id, &is_new);
    if (is_new) {
        sqlite3_bind_int64(builder->find_string, 1, string_id);
        TRY(sql_step(builder->find_string, &has_row));
        const char *text = has_row ? sql_column_text(builder->find_string, 0) : NULL;
        known->number = text ? builder_add_name(builder, text) : NO_ID;
        sqlite3_reset(builder->find_string);
    }
    *name = (uint32_t)known->number;
    return NULL;
}

bool builder_times(const struct builder *builder, sqlite3_stmt *row, int column, uint32_t *rank,
                   int64_t *start, int64_t *end)
{
    int64_t source = sqlite3_column_int64(row, column);
    if (source < 0 || (size_t)source >= builder->graph->ranks.count)
        return false;
    *rank = (uint32_t)source;
    return !__builtin_add_overflow(sqlite3_column_int64(row, column + 1),
                                   builder->graph->ranks.items[source].clock_offset, start) &&
           !__builtin_sub_overflow(*start, builder->origin, start) &&
           !__builtin_add_overflow(*start, sqlite3_column_int64(row, column + 2), end) &&
           *start > -REPLAY_LATEST && *start <= *end && *end < REPLAY_LATEST;
}

uint32_t builder_scope(struct builder *builder, uint32_t parent, uint32_t name)
{
    struct scope scope = {parent, name};
    bool is_new;
    uint32_t number = intern_bytes(&builder->scopes, &scope, sizeof scope, &is_new);
    if (is_new)
        vector_push(&builder->graph->scopes, scope);
    return number;
}

uint32_t builder_activity(struct builder *builder, enum activity_kind kind, uint32_t name,
                          uint32_t scope)
{
    struct activity activity = {kind, name, scope};
    bool is_new;
    uint32_t number = intern_bytes(&builder->activities, &activity, sizeof activity, &is_new);
    if (is_new)
        vector_push(&builder->graph->activities, activity);
    return number;
}

uint32_t builder_node(struct builder *builder, uint32_t rank, int64_t ts)
{
    vector_push(&builder->graph->nodes, {.ts = ts, .rank = rank});
    vector_push(&builder->thread_edges, NO_ID);
    return (uint32_t)builder->graph->nodes.count - 1;
}

void builder_edge(struct builder *builder, uint32_t from, uint32_t to, uint32_t activity,
                  int64_t span_id)
{
    vector_push(&builder->graph->edges,
                {from, to, activity, node_ts(builder, to) - node_ts(builder, from), span_id});
}

void builder_wait(struct builder *builder, uint32_t from, uint32_t to, enum activity_kind kind,
                  uint32_t subject, int64_t span_id)
{
    struct activity about = builder->graph->activities.items[subject];
    builder_edge(builder, from, to, builder_activity(builder, kind, about.name, about.scope),
                 span_id);
}
