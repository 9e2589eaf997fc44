/* Each OpenMP region: how evenly its threads worked, and what they waited for. */
#include "analysis/resources.h"
#include "analysis/views/registry.h"
#include "base/quantity.h"
#include "base/text.h"

#include <math.h>

enum { USUAL_ROWS = 20 };

/* Times are summed over runs. Within a run they are the mean over threads, but for the most work.
 */
struct region {
    const char *name;
    int64_t runs, threads, ns, work_ns, most_work_ns, barrier_ns, lock_ns, tasks;
};

typedef VECTOR(struct region) region_list;

static struct error *load(struct snapshot *snapshot, region_list *regions)
{
    static const char prefix[] = "omp parallel ";
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(snapshot->db, analysis_parallel_regions_sql, &row));
    while (sql_next_row(row, &error)) {
        const char *name = sql_column_text(row, 0);
        int64_t figures[8];
        for (size_t i = 0; i < COUNT_OF(figures); i++)
            figures[i] = GREATEST((int64_t)sqlite3_column_int64(row, (int)i + 1), 0);
        name = starts_with(name, prefix) ? name + strlen(prefix) : "[no stack]";
        vector_push(regions,
                    {arena_strdup(&snapshot->arena, name), figures[0], figures[1], figures[2],
                     figures[3], figures[4], figures[5], figures[6], figures[7]});
    }
    return error;
}

static int64_t lost_ns(const struct region *region)
{
    return GREATEST(region->most_work_ns - region->work_ns, 0);
}

static void add_facts(const region_list *regions, struct report *report)
{
    const double notable_share = 0.05;
    double ns = 0, waiting_ns = 0;
    const struct region *worst = regions->items;
    VECTOR_EACH (region, regions) {
        ns += (double)region->ns;
        waiting_ns += (double)region->barrier_ns + (double)region->lock_ns;
        worst = lost_ns(region) > lost_ns(worst) ? region : worst;
    }
    report_fact(report, "Parallel", "%s in %s region%s; threads wait for %s of it",
                format_duration(ns).text, format_count((int64_t)regions->count).text,
                regions->count == 1 ? "" : "s",
                format_percent(ns > 0 ? 100 * waiting_ns / ns : 0).text);
    if ((double)lost_ns(worst) > notable_share * ns)
        report_fact(report, "Least even", "%s, where equal shares would save about %s", worst->name,
                    format_duration((double)lost_ns(worst)).text);
}

static void add_rows(const region_list *regions, size_t shown, struct table *table)
{
    static const struct column columns[] = {
        {"ns", COLUMN_WEIGHT, "time"},
        {"runs", COLUMN_COUNT, NULL},
        {"threads", COLUMN_COUNT, NULL},
        {"work_ns", COLUMN_WEIGHT, "work"},
        {"most_work_ns", COLUMN_WEIGHT, "busiest"},
        {"imbalance_ns", COLUMN_DATA, NULL},
        {"imbalance_percent", COLUMN_PERCENT, "imbalance"},
        {"barrier_ns", COLUMN_WEIGHT, "barriers"},
        {"lock_ns", COLUMN_WEIGHT, "locks"},
        {"tasks", COLUMN_COUNT, NULL},
        {"region", COLUMN_NAME, NULL},
    };
    table->unit = "ns";
    table_add_columns(table, columns, COUNT_OF(columns));
    for (const struct region *region = regions->items; shown-- > 0; region++) {
        table_integer(table, region->ns);
        table_integer(table, region->runs);
        table_integer(table, region->threads);
        table_integer(table, region->work_ns);
        table_integer(table, region->most_work_ns);
        table_integer(table, lost_ns(region));
        table_share(table, lost_ns(region), region->ns);
        table_integer(table, region->barrier_ns);
        table_integer(table, region->lock_ns);
        table_integer(table, region->tasks);
        table_text(table, region->name);
    }
}

static struct error *run(struct snapshot *snapshot, const struct request *request,
                         struct report *report)
{
    AUTO_VECTOR region_list regions = {0};
    TRY(load(snapshot, &regions));
    if (regions.count == 0)
        return error_new("the profile has no OpenMP regions; record with --devices, and run the "
                         "program on LLVM's or Intel's OpenMP runtime");
    add_facts(&regions, report);
    add_rows(&regions, limit_rows(request, USUAL_ROWS, regions.count, report), &report->table);
    report_remark(report, REMARK_FOOTNOTE,
                  "Work and waits are those of the average thread. Imbalance is the share of the "
                  "time that would go if the busiest thread had only the average's work.");
    return NULL;
}

const struct analysis openmp_analysis = {
    .name = "openmp",
    .summary = "each OpenMP region's time, imbalance, waits and tasks",
    .settings = {"limit"},
    .takes_no_filter = true,
    .shows_no_samples = true,
    .run = run,
};
