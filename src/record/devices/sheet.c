#include "record/devices/sheet.h"

#include "symbols/demangle.h"

struct sheet sheet_new(struct inventory *inventory)
{
    struct sheet sheet = {.inventory = inventory, .trace = trace_new(TRACE_USUAL_MEMORY)};
    trace_facts(sheet.trace)->is_live = true;
    return sheet;
}

void sheet_free(struct sheet *sheet)
{
    trace_free(TAKE(sheet->trace));
    map_free(&sheet->texts);
    map_free(&sheet->kernel_names);
    map_free(&sheet->threads);
    map_free(&sheet->chains);
    map_free(&sheet->scopes);
}

static int64_t find_text(struct sheet *sheet, struct map *known, wire_text_id id, bool demangles)
{
    if (!id)
        return NO_NUMBER;
    bool is_new;
    union map_value *text = map_insert(known, id, &is_new);
    if (is_new) {
        AUTO(arena_free) struct arena arena = {0};
        struct shared_text copy;
        inventory_text(sheet->inventory, id, &copy);
        const char *readable = demangles ? demangle_signature(&arena, copy.text) : NULL;
        text->number = trace_text(sheet->trace, readable ? readable : copy.text);
    }
    return text->number;
}

int64_t sheet_text(struct sheet *sheet, wire_text_id id)
{
    return find_text(sheet, &sheet->texts, id, false);
}

int64_t sheet_kernel_name(struct sheet *sheet, wire_text_id id)
{
    return find_text(sheet, &sheet->kernel_names, id, true);
}

int64_t sheet_thread(struct sheet *sheet, struct origin origin)
{
    bool is_new;
    union map_value *track =
        map_insert(&sheet->threads, map_pair(origin.process_id, origin.thread_id), &is_new);
    if (is_new)
        track->number = trace_thread(sheet->trace, origin.process_id, origin.thread_id);
    return track->number;
}

int64_t sheet_chain(struct sheet *sheet, uint32_t callsite_id)
{
    if (callsite_id == NO_ID)
        return NO_NUMBER;
    bool is_new;
    union map_value *chain = map_insert(&sheet->chains, callsite_id, &is_new);
    if (is_new)
        chain->number = trace_known_chain(sheet->trace, callsite_id);
    return chain->number;
}

/* The first scope keeps its ids. Steps of the golden ratio keep the others' starts far apart. */
int64_t sheet_scoped(struct sheet *sheet, struct origin origin, uint64_t id)
{
    if (!id)
        return NO_NUMBER;
    bool is_new;
    union map_value *scope =
        map_insert(&sheet->scopes, map_pair(origin.image, origin.plugin), &is_new);
    if (is_new)
        scope->number = (int64_t)((sheet->scopes.count - 1) * UINT64_C(0x9e3779b97f4a7c15) >>
                                  (64 - SCOPED_NUMBER_BITS));
    return (int64_t)((id + (uint64_t)scope->number) % (UINT64_C(1) << SCOPED_NUMBER_BITS));
}

static void describe_device(struct sheet *sheet, const struct known_device *device,
                            struct map *taken)
{
    int64_t place = device - sheet->inventory->devices.items;
    int64_t number = GREATEST(device->number, 0);
    for (bool is_free = false; !is_free; number += !is_free)
        map_insert(taken, (uint64_t)number, &is_free);
    struct shared_text name;
    inventory_text(sheet->inventory, device->name, &name);
    const char *usual_name = device->number == WIRE_HOST ? "host" : NULL;
    bool has_size = device->memory_bytes && device->memory_bytes <= INT64_MAX;
    trace_describe_device(sheet->trace, place, *name.text ? name.text : usual_name,
                          has_size ? (int64_t)device->memory_bytes : NO_NUMBER);
    trace_renumber_device(sheet->trace, place, number);
}

/* A device keeps its runtime's number unless another has it. The host comes last. */
static void describe_devices(struct sheet *sheet)
{
    AUTO(map_free) struct map taken = {0};
    VECTOR_EACH (device, &sheet->inventory->devices) {
        if (device->number != WIRE_HOST)
            describe_device(sheet, device, &taken);
    }
    VECTOR_EACH (device, &sheet->inventory->devices) {
        if (device->number == WIRE_HOST)
            describe_device(sheet, device, &taken);
    }
}

struct error *sheet_write(struct sheet *sheet, struct import_job *job)
{
    describe_devices(sheet);
    VECTOR_EACH (stream, &sheet->inventory->streams) {
        struct shared_text name;
        inventory_text(sheet->inventory, stream->name, &name);
        trace_name_track(
            sheet->trace,
            trace_stream(sheet->trace, stream->device, stream->process_id, stream->stream),
            name.text);
    }
    return trace_write(sheet->trace, job);
}
