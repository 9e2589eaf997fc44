/* What ranks send each other, how fast it goes, and how much of the time is only waiting. */
#include "analysis/devices/hang.h"
#include "analysis/devices/traffic.h"
#include "analysis/views/matrix.h"
#include "analysis/views/registry.h"

#include <math.h>

enum { USUAL_ROWS = 20 };
enum { BY_GROUP = BY_OWN, BY_SIZE = BY_OWN << 1, BY_PEER = BY_OWN << 2 };

struct key {
    struct place place;
    const char *operation, *group;
    int64_t ranks, size;
};

/* Bytes, and the time of transfer of the calls that have them. */
struct flow {
    double bytes, ns;
    int64_t calls;
};

struct total {
    struct key key;
    size_t order;
    int64_t calls, met_calls, guessed_groups;
    double ns, exposed_ns, wait_ns;
    struct flow message, bus;
};

typedef VECTOR(struct total) total_list;

static void add_flow(struct flow *flow, double bytes, double ns)
{
    if (isnan(bytes))
        return;
    flow->bytes += bytes;
    flow->ns += ns;
    flow->calls++;
}

static void add_call(struct total *total, const struct part *part, struct volume volume, bool hangs)
{
    int64_t wait_ns = hangs ? part->dur : GREATEST(part->wait_ns, 0);
    total->calls++;
    total->met_calls += hangs || part->wait_ns != NO_NUMBER;
    total->guessed_groups += volume.ranks != NO_NUMBER && part->group_size <= 0;
    total->ns += (double)part->dur;
    total->exposed_ns += (double)part->exposed_ns;
    total->wait_ns += (double)wait_ns;
    add_flow(&total->message, hangs ? 0 : volume.bytes, (double)(part->dur - wait_ns));
    add_flow(&total->bus, hangs ? 0 : volume.bus_bytes, (double)(part->dur - wait_ns));
}

static int longer_first(const void *left, const void *right)
{
    const struct total *a = left, *b = right;
    return a->ns != b->ns ? COMPARE(b->ns, a->ns) : COMPARE(a->order, b->order);
}

static int in_order_of_place(const void *left, const void *right)
{
    const struct total *a = left, *b = right;
    int order = place_compare(&a->key.place, &b->key.place);
    return order ? order : longer_first(left, right);
}

static total_list sum_calls(const struct job_parts *parts, const struct hang *hang,
                            struct total *all)
{
    AUTO(interner_free) struct interner keys = {0};
    unsigned by = parts->roster->choice->by;
    total_list totals = {0};
    VECTOR_EACH (part, &parts->all) {
        const struct roster_device *device = roster_chosen(parts->roster, part->device, part->step);
        if (!device)
            continue;
        struct volume volume = volume_of(parts, part);
        struct key key = {
            .place = place_of(by, device->rank, device->number, part->step),
            .operation = part->name,
            .group = by & BY_GROUP ? part->group : NULL,
            .ranks = volume.ranks,
            .size = by & BY_SIZE && !isnan(volume.bytes) ? whole_number(volume.bytes) : NO_NUMBER,
        };
        uint32_t place = intern_bytes(&keys, &key, sizeof key, NULL);
        vector_resize(&totals, keys.keys.count);
        totals.items[place].key = key;
        totals.items[place].order = place;
        bool hangs = hang_holds(hang, part);
        add_call(&totals.items[place], part, volume, hangs);
        add_call(all, part, volume, hangs);
    }
    return totals;
}

static void add_rows(const total_list *totals, struct table *table)
{
    static const struct column columns[] = {
        {"operation", COLUMN_NAME, NULL},
        {"group_size", COLUMN_COUNT, "ranks"},
        {"message_bytes", COLUMN_BYTES, "size"},
        {"calls", COLUMN_COUNT, NULL},
        {"ns", COLUMN_WEIGHT, "time"},
        {"exposed_ns", COLUMN_WEIGHT, "exposed"},
        {"wait_ns", COLUMN_WEIGHT, "waiting"},
        {"transfer_ns", COLUMN_WEIGHT, "transfer"},
        {"bytes", COLUMN_BYTES, NULL},
        {"algorithm_bandwidth", COLUMN_MEASURE, "algorithm"},
        {"bus_bandwidth", COLUMN_MEASURE, "bus"},
        {"bandwidth_unit", COLUMN_DATA, NULL},
        {"group", COLUMN_NAME, NULL},
    };
    table_add_place_columns(table);
    table_add_columns(table, columns, COUNT_OF(columns));
    VECTOR_EACH (total, totals) {
        table_place(table, total->key.place);
        table_text(table, total->key.operation);
        table_number(table, total->key.ranks);
        table_number(table, total->key.size);
        table_integer(table, total->calls);
        table_sum(table, total->ns);
        table_sum(table, total->exposed_ns);
        table_sum(table, total->met_calls ? total->wait_ns : NAN);
        table_sum(table, total->met_calls ? total->ns - total->wait_ns : NAN);
        table_sum(table, total->message.calls ? total->message.bytes : NAN);
        table_bandwidth(table, total->message.bytes, total->message.ns);
        table_bandwidth(table, total->bus.bytes, total->bus.ns);
        table_text(table, "bytes/s");
        table_text(table, total->key.group);
    }
}

static int64_t count_devices(const struct job_parts *parts)
{
    int64_t count = 0;
    uint32_t last = NO_ID;
    VECTOR_EACH (part, &parts->all) {
        if (part->device != last && roster_chosen(parts->roster, part->device, part->step)) {
            last = part->device;
            count++;
        }
    }
    return count;
}

static void add_facts(const struct job_parts *parts, const struct total *all, struct report *report)
{
    int64_t devices = count_devices(parts);
    AUTO_FREE char *where =
        devices > 1 ? mem_printf(" on each of %s %s, on average", format_count(devices).text,
                                 parts->all.items[0].is_hosts ? "ranks" : "devices")
                    : mem_strdup("");
    report_fact(report, "Communication", "%s%s", format_duration(all->ns / (double)devices).text,
                where);
    if (all->ns == 0)
        return;
    if (!parts->all.items[0].is_hosts || all->exposed_ns < all->ns)
        report_fact(report, "Exposed", "%s of it, with no computing beside it",
                    format_percent(100 * all->exposed_ns / all->ns).text);
    if (all->met_calls > 0)
        report_fact(report, "Waiting", "%s of it, for ranks that had not come yet",
                    format_percent(100 * all->wait_ns / all->ns).text);
}

static void add_limits(const struct job_parts *parts, const struct total *all,
                       struct report *report)
{
    if (all->met_calls == 0)
        report_remark(report, REMARK_OMISSION,
                      "Waiting cannot be told from transfer without the other ranks' traces, so "
                      "the true bandwidth may be higher. Give tare the folder of all of them.");
    else if (all->met_calls < all->calls)
        report_remark(report, REMARK_OMISSION,
                      "%s of the %s calls have no partner in the profile, so their waiting counts "
                      "as transfer.",
                      format_count(all->calls - all->met_calls).text,
                      format_count(all->calls).text);
    else if (parts->missing.count > (int64_t)parts->untraced.count)
        report_remark(report, REMARK_OMISSION,
                      "Waiting for the ranks without a trace counts as transfer.");
    if (all->guessed_groups > 0)
        report_remark(
            report, REMARK_OMISSION,
            "The traces do not give the size of every group, so the ranks that met in the "
            "profile are counted.");
    if (all->message.calls < all->calls)
        report_remark(report, REMARK_OMISSION,
                      "The sizes of %s of the %s calls are unknown. Newer releases of PyTorch's "
                      "profiler record them.",
                      format_count(all->calls - all->message.calls).text,
                      format_count(all->calls).text);
    if (all->message.calls > 0)
        report_remark(report, REMARK_FOOTNOTE,
                      "Algorithm bandwidth is bytes over transfer time. Bus bandwidth counts what "
                      "each rank has to send, and compares with the links' speed.");
    report_remark(report, REMARK_FOOTNOTE,
                  "Rows sum over ranks; --by rank, step, group or size splits them, and --by peer "
                  "gives the rank-to-rank matrix.");
}

static struct error *report_by(unsigned by, struct snapshot *snapshot,
                               const struct request *request, struct report *report)
{
    AUTO(roster_free) struct roster roster = {0};
    AUTO(job_parts_free) struct job_parts parts = {0};
    if (by & BY_PEER && by & (BY_DEVICE | BY_GROUP | BY_SIZE))
        return error_usage("--by peer is between ranks, and goes only with step");
    TRY(roster_load(snapshot, &request->devices, &roster));
    TRY(job_parts_load(snapshot, &roster, &parts));
    if (parts.all.count == 0)
        return job_parts_refuse_none();
    if (count_devices(&parts) == 0)
        return error_new("the chosen ranks, devices and steps have no communication");
    report->table.unit = "ns";
    AUTO(hang_free) struct hang hang = hang_find(&parts);
    if (by & BY_PEER)
        return matrix_report(&parts, &hang, request, report);

    struct total all = {0};
    AUTO_VECTOR total_list totals = sum_calls(&parts, &hang, &all);
    add_facts(&parts, &all, report);
    if (hang.is_certain)
        report_fact(report, "Hung", "%s", hang.text);
    vector_sort(&totals, longer_first);
    size_t shown = limit_rows(request, USUAL_ROWS, totals.count, report);
    vector_resize(&totals, shown);
    vector_sort(&totals, in_order_of_place);
    add_rows(&totals, &report->table);
    add_limits(&parts, &all, report);
    return NULL;
}

static struct error *run(struct snapshot *snapshot, const struct request *request,
                         struct report *report)
{
    return report_by(request->devices.by, snapshot, request, report);
}

static struct error *run_matrix(struct snapshot *snapshot, const struct request *request,
                                struct report *report)
{
    return report_by(request->devices.by | BY_PEER, snapshot, request, report);
}

const struct analysis matrix_analysis = {
    .name = "matrix",
    .summary = "the bytes that each rank sends to each other one",
    .settings = {"by", "limit", "rank", "step"},
    .keys = {PLACE_KEYS},
    .takes_no_filter = true,
    .shows_no_samples = true,
    .run = run_matrix,
};

const struct analysis communication_analysis = {
    .name = "communication",
    .summary = "collectives: bytes, bandwidth, waiting against transfer, and who sends to whom",
    .settings = {"by", "limit", "rank", "device", "step"},
    .keys = {PLACE_KEYS, "group", "size", "peer"},
    .takes_no_filter = true,
    .shows_no_samples = true,
    .run = run,
};
