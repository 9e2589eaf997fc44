/* Who is in each group of communication: {"NAME": {"global_ranks": [0, 8]}}. */
#include "base/text_stream.h"
#include "codec/json_reader.h"
#include "import/ascend/file.h"

#include <inttypes.h>

static int64_t list_ranks(struct ascend_file *file, const struct ascend_group *group)
{
    AUTO_FREE char *list = NULL;
    FILE *out = text_stream_open(&list, NULL);
    for (size_t i = 0; i < group->ranks.count; i++)
        fprintf(out, "%s%" PRId64, i == 0 ? "[" : ", ", group->ranks.items[i]);
    fputc(']', out);
    fclose(out);
    return trace_text(file->trace, list);
}

static void read_ranks(struct ascend_file *file, struct json_reader *reader, int64_t name)
{
    struct ascend_group group = {0};
    while (json_next_item(reader)) {
        int64_t rank;
        if (json_integer(reader, 0, &rank))
            vector_push(&group.ranks, rank);
    }
    if (group.ranks.count == 0 || !json_is_whole(reader) ||
        map_find(&file->groups, (uint64_t)name)) {
        vector_free(&group.ranks);
        return;
    }
    group.ranks_text = list_ranks(file, &group);
    struct ascend_group *kept = NEW(struct ascend_group);
    *kept = group;
    map_insert(&file->groups, (uint64_t)name, NULL)->pointer = kept;
}

void groups_read(struct ascend_file *file, const char *json)
{
    struct input input = input_of_text(file->database->name, json, strlen(json));
    AUTO(json_reader_free) struct json_reader reader = {.input = &input};
    if (!json_next_document(&reader) || !json_enter_object(&reader))
        return;
    while (json_next_key(&reader)) {
        int64_t name = trace_text(file->trace, json_key(&reader));
        if (!json_enter_object(&reader))
            continue;
        while (json_next_key(&reader)) {
            if (json_key_is(&reader, "global_ranks") && json_enter_array(&reader))
                read_ranks(file, &reader, name);
        }
    }
}

void groups_free(struct ascend_file *file)
{
    MAP_EACH (entry, &file->groups) {
        struct ascend_group *group = entry->value.pointer;
        vector_free(&group->ranks);
        free(group);
    }
    map_free(&file->groups);
}

int64_t groups_job_rank(const struct ascend_file *file, int64_t group, int64_t rank)
{
    const struct ascend_group *found = map_pointer(&file->groups, (uint64_t)group);
    if (found && rank >= 0 && (size_t)rank < found->ranks.count)
        return found->ranks.items[rank];
    return ascend_known(rank);
}
