/* memory/LIST: what the memory panel shows beside its reports. */
#include "server/contents.h"
#include "server/listing.h"
#include "server/resources.h"
#include "server/routes.h"

#include <inttypes.h>

enum { PROCESSES, RESIDENT, SNAPSHOTS, MAPPINGS, GRAPHS };

/* Of classes and objects, for a written page. */
enum { WISHED_ROWS = 12 };

/* clang-format off */
static const struct listing listings[] = {
    [PROCESSES] = {"processes", server_memory_processes_sql,
                   {{.name = "pid"}, {.name = "name"}, {.name = "peak_bytes"}}},
    [RESIDENT] = {"resident", server_memory_resident_sql, {{.name = "time_ns"}, {.name = "bytes"}}},
    [SNAPSHOTS] = {"snapshots", server_memory_parts_sql,
                   {{.name = "snapshot"}, {.name = "pid"}, {.name = "time_ns"}, {.name = "reason"},
                    {.name = "mappings"}, {.name = "resident"}, {.name = "live"}, {.name = "heap"},
                    {.name = "stacks"}, {.name = "files"}, {.name = "shared"},
                    {.name = "anonymous"}, {.name = "tare"}}},
    [MAPPINGS] = {"mappings", server_memory_mappings_sql,
                  {{"resident", COLUMN_BYTES, NULL}, {"proportional", COLUMN_BYTES, NULL},
                   {"private_dirty", COLUMN_BYTES, "private dirty"}, {"swap", COLUMN_BYTES, NULL},
                   {"size", COLUMN_BYTES, NULL}, {.name = "kind"}, {.name = "permissions"},
                   {"address", COLUMN_CODE, NULL}, {"path", COLUMN_NAME, NULL}}},
    [GRAPHS] = {"graphs", server_memory_graphs_sql,
                {{.name = "graph"}, {.name = "pid"}, {.name = "name"}, {.name = "time_ns"}}},
};
/* clang-format on */

static struct error *answer(struct call *call)
{
    return listing_answer(call, listings, COUNT_OF(listings));
}

/* The panel opens on the first of the highest. */
static struct error *wish_mappings(struct call *call, wish_list *wishes)
{
    AUTO(table_free) struct table table = {0};
    TRY(listing_read(call, &listings[SNAPSHOTS], &table));
    int64_t highest = -1, snapshot = 0;
    for (size_t row = 0; row < table_rows(&table); row++) {
        const struct cell *resident = table_named_cell(&table, row, "resident");
        if (table_named_cell(&table, row, "mappings")->type == CELL_NULL ||
            resident->type != CELL_INTEGER || resident->integer <= highest)
            continue;
        highest = resident->integer;
        snapshot = table_named_cell(&table, row, "snapshot")->integer;
    }
    if (highest >= 0)
        wish_add(wishes, "memory/mappings?snapshot=%" PRId64, snapshot);
    return NULL;
}

/* The paths to the first rows of a view, and what lies below those that are objects. */
static struct error *wish_paths(struct call *call, const char *view, const char *column,
                                wish_list *wishes)
{
    AUTO(request_free) struct request request = request_new();
    AUTO(report_free) struct report report = {0};
    request.limit = WISHED_ROWS;
    TRY(analysis_find(view)->run(call->snapshot, &request, &report));
    for (size_t row = 0; row < table_rows(&report.table); row++) {
        const struct cell *cell = table_named_cell(&report.table, row, column);
        if (cell->type == CELL_TEXT) {
            AUTO_FREE char *name = url_encode(cell->text);
            wish_add(wishes, "report/why?data=1&limit=5&name=%s", name);
        } else if (cell->type == CELL_INTEGER) {
            wish_add(wishes, "report/dominators?limit=50&name=%" PRId64, cell->integer);
            wish_add(wishes, "report/why?data=1&limit=5&name=%" PRId64, cell->integer);
        }
    }
    return NULL;
}

static struct error *wish(struct call *call, wish_list *wishes)
{
    AUTO(contents_free) struct contents contents = {0};
    TRY(contents_load(call->snapshot, &contents));
    bool has_heap = contents_have(&contents, "heap"),
         has_graph = contents_have(&contents, "retained");
    bool has_snapshots = contents_have(&contents, "memory");
    if (has_heap || has_snapshots)
        wish_add(wishes, "memory/processes");
    if (has_heap) {
        wish_add(wishes, "report/heap?data=1&limit=200");
        wish_add(wishes, "memory/resident");
    }
    if (has_snapshots) {
        wish_add(wishes, "memory/snapshots");
        wish_add(wishes, "report/memory?limit=1");
        TRY(wish_mappings(call, wishes));
    }
    if (!has_graph)
        return NULL;
    wish_add(wishes, "memory/graphs");
    wish_add(wishes, "report/retained?limit=1000");
    wish_add(wishes, "report/dominators?limit=50");
    TRY(wish_paths(call, "retained", "class", wishes));
    return wish_paths(call, "dominators", "object", wishes);
}

const struct route memory_route = {
    .path = "memory/",
    .parameters = {"pid", "snapshot"},
    .is_kept = true,
    .answer = answer,
    .wish = wish,
    .wished = "views of memory",
};
