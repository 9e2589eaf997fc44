/* The plug-ins, devices, streams and texts that a recording has met. */
#pragma once

#include "base/interner.h"
#include "base/map.h"
#include "base/vector.h"
#include "wire/devices.h"

/* Whose event it is. */
struct origin {
    uint32_t process_id, thread_id; /* rows of the catalog */
    uint32_t image; /* tells a process from all others, and from itself after an exec */
    int32_t tid;
    uint8_t plugin;
};

struct known_device {
    uint8_t plugin;
    int32_t number; /* the runtime's own */
    wire_text_id name;
    uint64_t memory_bytes;
    int64_t in_use;
};

struct known_stream {
    int64_t device, stream;
    uint32_t process_id;
    wire_text_id name;
};

/* Start it as all zeroes but for the annex. */
struct inventory {
    const struct wire_device_annex *annex;
    VECTOR(struct known_device) devices;
    struct map device_places; /* by plug-in and number */
    struct interner stream_keys;
    VECTOR(struct known_stream) streams;
};

/* A copy of the text, which the program could change. Empty for 0 and for nonsense. */
struct shared_text {
    char text[WIRE_LONGEST_TEXT + 1];
};

void inventory_text(const struct inventory *inventory, wire_text_id id, struct shared_text *copy);
/* Its index in `devices`, by which the collector knows it too. */
int64_t inventory_device(struct inventory *inventory, uint8_t plugin, int32_t number);
/* Its number, or -1 if no process has loaded it. */
int inventory_plugin(const struct inventory *inventory, const char *name);
void inventory_name_stream(struct inventory *inventory, struct origin origin,
                           const struct wire_stream_name *naming);
void inventory_free(struct inventory *inventory);
