/* What plug-ins have told, in the collector that importers use too. */
#pragma once

#include "import/devices/trace.h"
#include "record/devices/inventory.h"

struct sheet {
    struct inventory *inventory;
    struct device_trace *trace;
    struct map texts, kernel_names, threads, chains, scopes;
    bool has_events;
};

struct sheet sheet_new(struct inventory *inventory);
void sheet_free(struct sheet *sheet);

/* The collector's numbers for things, or NO_NUMBER for 0 and NO_ID. */
int64_t sheet_text(struct sheet *sheet, wire_text_id id);
int64_t sheet_kernel_name(struct sheet *sheet, wire_text_id id);
int64_t sheet_thread(struct sheet *sheet, struct origin origin);
int64_t sheet_chain(struct sheet *sheet, uint32_t callsite_id);
/* For an id that is unique only within an image and a plug-in. */
int64_t sheet_scoped(struct sheet *sheet, struct origin origin, uint64_t id);

MUST_CHECK struct error *sheet_write(struct sheet *sheet, struct import_job *job);
