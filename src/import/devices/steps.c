#include "import/devices/steps.h"

#include "import/resources.h"

static int compare_steps(const void *left, const void *right)
{
    const struct job_step *a = left, *b = right;
    return a->ts != b->ts ? COMPARE(a->ts, b->ts) : COMPARE(a->number, b->number);
}

void steps_write(struct device_trace *trace, struct catalog *catalog)
{
    AUTO(map_free) struct map seen = {0};
    size_t kept = 0;
    VECTOR_EACH (step, &trace->steps) {
        bool is_new;
        map_insert(&seen, (uint64_t)step->number, &is_new);
        if (!is_new)
            continue;
        trace->steps.items[kept++] = *step;
        catalog_add_row(catalog, import_add_job_step_sql,
                        VALUES(id_value(catalog_source_id(catalog)), number_value(step->number),
                               number_value(step->ts), number_value(step->dur)));
    }
    trace->steps.count = kept;
    vector_sort(&trace->steps, compare_steps);
}

int64_t steps_find(const struct device_trace *trace, int64_t ts)
{
    size_t low = BISECT(i, 0, trace->steps.count, trace->steps.items[i].ts <= ts);
    if (low == 0)
        return NO_NUMBER;
    const struct job_step *step = &trace->steps.items[low - 1];
    return step->dur < 0 || ts <= step->ts + step->dur ? step->number : NO_NUMBER;
}
