#include "import/rocpd/rocpd.h"

#include "base/text.h"
#include "import/database/vendors.h"

/* A GPU's number counts within its host, so those of a later host get this much more. */
enum { DEVICES_PER_HOST = 1000 };

static bool is_schema_2(const struct database *database)
{
    return database_has_table(database, "rocpd_op") || database_has_table(database, "rocpd_api");
}

/* NULL unless the table is the one that stands for a set. */
static const char *set_ending(const char *table)
{
    return text_after(table, "rocpd_string");
}

static size_t count_sets(const struct database *database)
{
    size_t count = 0;
    VECTOR_EACH (table, &database->tables.keys)
        count += set_ending(table->bytes) != NULL;
    return count;
}

static bool recognizes(const struct database *database)
{
    return is_schema_2(database) || count_sets(database) > 0;
}

static int64_t host_place(struct table_set *set, struct interner *hosts)
{
    AUTO(rows_close)
    struct rows rows = set_rows(set, "rocpd_info_node", (const char *[]){"hostname"}, 1);
    const char *name = rows_next(&rows) ? rows_text(&rows, 0) : NULL;
    return name ? intern_text(hosts, name, NULL) : 0;
}

static void read_sets(struct database *database, struct blocks *blocks)
{
    struct device_trace *trace = database->trace;
    AUTO(interner_free) struct interner hosts = {0};
    int64_t count = 0, rank = NO_NUMBER;
    VECTOR_EACH (table, &database->tables.keys) {
        if (!set_ending(table->bytes))
            continue;
        AUTO(set_close)
        struct table_set set = {.database = database,
                                .trace = trace,
                                .blocks = blocks,
                                .ending = set_ending(table->bytes),
                                .place = count++};
        set_open(&set);
        set.first_device = host_place(&set, &hosts) * DEVICES_PER_HOST;
        rank = set_read_names(&set);
        set_read_events(&set);
    }
    if (count == 1)
        trace_facts(trace)->rank = rank;
    else
        trace_note(trace, "ranks",
                   "%s is merged from %d processes, so it has no one rank; tell them apart by "
                   "device, or import their own files.",
                   database->name, (int)count);
    if (hosts.keys.count == 1)
        trace_facts(trace)->host = trace_text(trace, interned_text(&hosts, 0));
    else if (hosts.keys.count > 1)
        trace_note(trace, "devices",
                   "%s is merged from %zu hosts, whose clocks differ; the devices of the second "
                   "are numbered from %d, and so on.",
                   database->name, hosts.keys.count, DEVICES_PER_HOST);
}

static struct error *gather(struct database *database, const char *path, struct device_trace *trace)
{
    if (count_sets(database) > GPU_MOST_PROCESSES)
        return error_new("%s is merged from over %d processes; import their own files", path,
                         GPU_MOST_PROCESSES);
    struct blocks blocks = {0};
    if (is_schema_2(database))
        rpd_read(database, &blocks);
    else
        read_sets(database, &blocks);
    return blocks_finish(&blocks, trace);
}

const struct database_importer rocpd_importer = {"rocpd", recognizes, gather};
