/* SmapsPacket: the mappings of one process at one moment. */
#include "store/smaps.h"
#include "import/perfetto/payloads.h"

/* Of one snapshot. Linux allows a process 65,530 by default. */
enum { MOST_MAPPINGS = 1 << 19 };

enum entry_field {
    PATH = 1,
    SIZE,
    PRIVATE_DIRTY,
    SWAP,
    FILE_NAME,
    START,
    MODULE_TIMESTAMP,
    MODULE_DEBUG_ID,
    MODULE_DEBUG_PATH,
    PROTECTION,
    PRIVATE_CLEAN,
    SHARED_DIRTY,
    SHARED_CLEAN,
    LOCKED,
    PSS,
    FIELDS,
};

static struct smaps_row row_of(struct pf_trace *trace, const struct proto_field *fields)
{
    static const struct {
        enum entry_field field;
        enum smaps_figure figure;
    } figures[] = {
        {SIZE, SMAPS_SIZE},
        {PRIVATE_DIRTY, SMAPS_PRIVATE_DIRTY},
        {SWAP, SMAPS_SWAP},
        {PRIVATE_CLEAN, SMAPS_PRIVATE_CLEAN},
        {SHARED_DIRTY, SMAPS_SHARED_DIRTY},
        {SHARED_CLEAN, SMAPS_SHARED_CLEAN},
        {LOCKED, SMAPS_LOCKED},
        {PSS, SMAPS_PSS},
    };
    struct smaps_row row = smaps_row_new();
    row.path = pf_text(trace, &fields[PATH]);
    row.file_name = pf_text(trace, &fields[FILE_NAME]);
    row.start = fields[START].value;
    row.module_timestamp = (int64_t)fields[MODULE_TIMESTAMP].value;
    row.module_debugid = pf_text(trace, &fields[MODULE_DEBUG_ID]);
    row.module_debug_path = pf_text(trace, &fields[MODULE_DEBUG_PATH]);
    row.protection = (uint32_t)fields[PROTECTION].value;
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        if (fields[figures[i].field].number)
            row.figures[figures[i].figure] = (int64_t)fields[figures[i].field].value;
    }
    row.kind = smaps_kind_by_name(&row);
    return row;
}

/* PackedSmaps has a list for each column. */
enum packed_field { NAMES = 1, NAME_INDEXES, MAPPING_COUNTS, FIRST_FIGURE, PACKED_FIELDS = 16 };

struct packed {
    VECTOR(const char *) names;
    struct proto_numbers lists[PACKED_FIELDS];
};

static void packed_free(struct packed *packed)
{
    vector_free(&packed->names);
    for (size_t i = 0; i < PACKED_FIELDS; i++)
        vector_free(&packed->lists[i]);
}

static struct smaps_row packed_row(const struct packed *packed, size_t index, const char *path)
{
    static const enum smaps_figure figures[PACKED_FIELDS - FIRST_FIGURE] = {
        SMAPS_SIZE,         SMAPS_RSS,          SMAPS_ANONYMOUS,     SMAPS_SWAP,
        SMAPS_SHARED_CLEAN, SMAPS_SHARED_DIRTY, SMAPS_PRIVATE_CLEAN, SMAPS_PRIVATE_DIRTY,
        SMAPS_LOCKED,       SMAPS_PSS,          SMAPS_PSS_DIRTY,     SMAPS_SWAP_PSS};
    struct smaps_row row = smaps_row_new();
    row.path = path;
    if (index < packed->lists[MAPPING_COUNTS].count)
        row.mappings = (uint32_t)packed->lists[MAPPING_COUNTS].items[index];
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        const struct proto_numbers *list = &packed->lists[FIRST_FIGURE + i];
        if (index < list->count)
            row.figures[figures[i]] = (int64_t)list->items[index];
    }
    row.kind = smaps_kind_by_name(&row);
    return row;
}

/* Without indexes, each name is a row that sums the mappings of that name. */
static bool read_packed(struct pf_trace *trace, struct cursor message, smaps_rows *rows)
{
    AUTO(packed_free) struct packed packed = {0};
    PROTO_EACH (field, &message) {
        if (field.number == NAMES)
            vector_push(&packed.names, pf_text(trace, &field));
        else if (field.number < PACKED_FIELDS &&
                 !proto_append_numbers(&packed.lists[field.number], &field, PROTO_VARINT))
            return false;
    }
    const struct proto_numbers *indexes = &packed.lists[NAME_INDEXES];
    size_t count = indexes->count ? indexes->count : packed.names.count;
    if (message.failed || rows->count + count > MOST_MAPPINGS)
        return false;
    for (size_t i = 0; i < count; i++) {
        uint64_t name = indexes->count ? indexes->items[i] : i;
        if (name >= packed.names.count || !pf_repeat(trace, packed.names.items[name]))
            return false;
        vector_push(rows, packed_row(&packed, i, packed.names.items[name]));
    }
    return true;
}

static struct error *read_smaps(void *trace, struct pf_packet *packet)
{
    enum { PID = 1, ENTRIES, PACKED_ENTRIES };
    AUTO_VECTOR smaps_rows rows = {0};
    uint32_t process = pf_process(trace, (uint32_t)proto_find(packet->payload, PID).value);
    PROTO_EACH (field, &packet->payload) {
        struct proto_field fields[FIELDS];
        if (field.number == PACKED_ENTRIES && !read_packed(trace, proto_message(&field), &rows))
            cursor_fail(&packet->payload);
        if (field.number != ENTRIES)
            continue;
        if (rows.count < MOST_MAPPINGS && proto_read_fields(proto_message(&field), fields, FIELDS))
            vector_push(&rows, row_of(trace, fields));
        else
            cursor_fail(&packet->payload);
    }
    struct memory_snapshot snapshot = smaps_total(&rows);
    snapshot.process_id = process;
    snapshot.ts = pf_storable(packet->ts);
    if (rows.count > 0)
        smaps_add_snapshot(pf_job(trace)->catalog, &snapshot, &rows);
    return NULL;
}

static void *open_smaps(struct pf_trace *trace)
{
    return trace;
}

static void close_smaps(void *state)
{
    (void)state;
}

const struct pf_handler pf_smaps_handler = {
    .fields = {PF_SMAPS_PACKET},
    .open = open_smaps,
    .read = read_smaps,
    .close = close_smaps,
};
