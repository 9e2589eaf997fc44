#include "record/devices/inventory.h"

#include <string.h>

void inventory_text(const struct inventory *inventory, wire_text_id id, struct shared_text *copy)
{
    size_t length = 0;
    if (id && id < WIRE_TEXT_BYTES) {
        const char *text = inventory->annex->texts + id;
        length = strnlen(text, LEAST((size_t)WIRE_LONGEST_TEXT, (size_t)WIRE_TEXT_BYTES - id));
        memcpy(copy->text, text, length);
    }
    copy->text[length] = '\0';
}

int inventory_plugin(const struct inventory *inventory, const char *name)
{
    for (int i = 0; i < WIRE_MOST_PLUGINS; i++) {
        struct shared_text joined;
        inventory_text(inventory, inventory->annex->plugins[i], &joined);
        if (strcmp(joined.text, name) == 0)
            return i;
    }
    return -1;
}

int64_t inventory_device(struct inventory *inventory, uint8_t plugin, int32_t number)
{
    number = GREATEST(number, WIRE_HOST);
    /* All runtimes have the same host. */
    uint64_t key = map_pair(number == WIRE_HOST ? 0 : plugin, (uint32_t)number);
    bool is_new;
    union map_value *place = map_insert(&inventory->device_places, key, &is_new);
    if (is_new) {
        place->number = (int64_t)inventory->devices.count;
        vector_push(&inventory->devices, {.plugin = plugin, .number = number});
    }
    return place->number;
}

void inventory_name_stream(struct inventory *inventory, struct origin origin,
                           const struct wire_stream_name *naming)
{
    int64_t device = inventory_device(inventory, origin.plugin, naming->device);
    const int64_t key[] = {device, origin.process_id, naming->stream};
    bool is_new;
    uint32_t place = intern_bytes(&inventory->stream_keys, key, sizeof key, &is_new);
    if (is_new)
        vector_push(&inventory->streams, {device, naming->stream, origin.process_id, 0});
    inventory->streams.items[place].name = naming->name;
}

void inventory_free(struct inventory *inventory)
{
    vector_free(&inventory->devices);
    map_free(&inventory->device_places);
    interner_free(&inventory->stream_keys);
    vector_free(&inventory->streams);
}
