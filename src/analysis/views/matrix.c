#include "analysis/views/matrix.h"

#include "analysis/devices/traffic.h"
#include "base/clock.h"
#include "base/statistics.h"

#include <inttypes.h>
#include <math.h>

enum { USUAL_ROWS = 20, WIDEST_GRID = 8 };

static int fuller_first(const void *left, const void *right)
{
    const struct route *a = left, *b = right;
    if (a->bytes != b->bytes)
        return COMPARE(b->bytes, a->bytes);
    if (a->from != b->from)
        return COMPARE(a->from, b->from);
    return a->to != b->to ? COMPARE(a->to, b->to) : COMPARE(a->step, b->step);
}

static void add_list(const struct traffic *traffic, size_t shown, struct table *table)
{
    static const struct column columns[] = {
        {"from_rank", COLUMN_PLAIN, "from"},   {"to_rank", COLUMN_PLAIN, "to"},
        {"step", COLUMN_PLAIN, NULL},          {"bytes", COLUMN_BYTES, NULL},
        {"messages", COLUMN_COUNT, NULL},      {"transfer_ns", COLUMN_WEIGHT, "transfer"},
        {"bandwidth", COLUMN_MEASURE, NULL},   {"bandwidth_unit", COLUMN_DATA, NULL},
        {"inferred_bytes", COLUMN_DATA, NULL}, {"link", COLUMN_NAME, NULL},
        {"basis", COLUMN_PLAIN, NULL},
    };
    table_add_columns(table, columns, COUNT_OF(columns));
    for (const struct route *route = traffic->routes.items; shown-- > 0; route++) {
        table_integer(table, route->from);
        table_integer(table, route->to);
        table_number(table, route->step);
        table_sum(table, route->bytes);
        table_integer(table, route->messages);
        table_sum(table, route->ns > 0 ? route->ns : NAN);
        table_bandwidth(table, route->timed_bytes, route->ns);
        table_text(table, "bytes/s");
        table_sum(table, route->inferred_bytes);
        table_text(table, route->link);
        table_text(table, route->inferred_bytes == 0             ? "recorded"
                          : route->inferred_bytes < route->bytes ? "partly inferred"
                                                                 : "inferred");
    }
}

static bool fits_grid(const struct traffic *traffic)
{
    VECTOR_EACH (route, &traffic->routes) {
        if ((uint64_t)route->from >= WIDEST_GRID || (uint64_t)route->to >= WIDEST_GRID)
            return false;
    }
    return true;
}

static void add_grid(const struct traffic *traffic, struct table *table)
{
    const struct route *grid[WIDEST_GRID][WIDEST_GRID] = {{0}};
    bool sends[WIDEST_GRID] = {0};
    VECTOR_EACH (route, &traffic->routes) {
        grid[route->from][route->to] = route;
        sends[route->from] = true;
    }
    vector_push(&table->columns, {"from", COLUMN_PLAIN, NULL});
    for (int to = 0; to < WIDEST_GRID; to++) {
        AUTO_FREE char *title = mem_printf("to %d", to);
        vector_push(&table->columns, {arena_strdup(&table->arena, title), COLUMN_BYTES, NULL});
    }
    for (int from = 0; from < WIDEST_GRID; from++) {
        if (!sends[from])
            continue;
        table_integer(table, from);
        for (int to = 0; to < WIDEST_GRID; to++)
            table_sum(table, grid[from][to] ? grid[from][to]->bytes : NAN);
    }
}

static double speed_of(const struct route *route)
{
    return route->timed_bytes / route->ns * SECOND;
}

static struct quantity format_speed(double speed)
{
    return format_measure((double)whole_number(speed), "bytes/s");
}

static void add_speeds(const struct traffic *traffic, struct report *report)
{
    AUTO_VECTOR VECTOR(double) speeds = {0};
    const struct route *slowest = NULL;
    VECTOR_EACH (route, &traffic->routes) {
        if (route->ns == 0 || route->timed_bytes == 0)
            continue;
        vector_push(&speeds, speed_of(route));
        if (!slowest || speed_of(route) < speed_of(slowest))
            slowest = route;
    }
    if (slowest)
        report_fact(report, "Bandwidth",
                    "%s on the median route; the slowest is %s, from rank %" PRId64 " to %" PRId64,
                    format_speed(median(speeds.items, speeds.count)).text,
                    format_speed(speed_of(slowest)).text, slowest->from, slowest->to);
}

static void add_basis(const struct traffic *traffic, struct report *report)
{
    double bytes = 0, inferred = 0;
    VECTOR_EACH (route, &traffic->routes) {
        bytes += route->bytes;
        inferred += route->inferred_bytes;
    }
    report_fact(report, "Sent", "%s, %s", format_bytes(whole_number(bytes)).text,
                inferred == 0      ? "as recorded"
                : inferred < bytes ? "partly inferred"
                                   : "inferred");
    if (inferred > 0)
        report_remark(
            report, REMARK_OMISSION,
            "The routes of %s of the bytes are inferred, not recorded: a ring in the order "
            "of ranks, equal shares for an all-to-all, or straight to and from a known root. The "
            "library may use others.",
            format_percent(100 * inferred / bytes).text);
    if (traffic->unplaced > 0)
        report_remark(report, REMARK_OMISSION,
                      "%s calls are left out, as their sizes or groups are unknown.",
                      format_count(traffic->unplaced).text);
}

struct error *matrix_report(const struct job_parts *parts, const struct hang *hang,
                            const struct request *request, struct report *report)
{
    AUTO(traffic_free) struct traffic traffic = traffic_sum(parts, hang);
    if (traffic.routes.count == 0)
        return error_new(
            "the traces do not tell who sent how much to whom; newer releases of PyTorch "
            "record sizes and groups, and Ascend's profiler does from level 1");
    add_basis(&traffic, report);
    add_speeds(&traffic, report);
    if (parts->foreign_transfers > 0)
        report_remark(report, REMARK_WARNING,
                      "%s transfers are left out, as they number ranks within their group; others "
                      "may do so too.",
                      format_count(parts->foreign_transfers).text);
    bool is_plain = !request->wants_data && request->limit == REQUEST_USUAL;
    if (is_plain && !(request->devices.by & BY_STEP) && fits_grid(&traffic)) {
        add_grid(&traffic, &report->table);
        report_remark(report, REMARK_FOOTNOTE, "--limit 0 lists each route with its bandwidth.");
        return NULL;
    }
    vector_sort(&traffic.routes, fuller_first);
    add_list(&traffic, limit_rows(request, USUAL_ROWS, traffic.routes.count, report),
             &report->table);
    return NULL;
}
