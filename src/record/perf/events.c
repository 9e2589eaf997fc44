#include "record/perf/events.h"

#include "base/decimal.h"
#include "base/suggest.h"

#include <linux/perf_event.h>

#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name
#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define CACHE_READ(cache, result)                                                                  \
    PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_READ << 8 |           \
                            PERF_COUNT_HW_CACHE_RESULT_##result << 16

static const struct event_kind kinds[] = {
    {"page-faults", "faults", SOFTWARE(PAGE_FAULTS), 101, "all page faults"},
    {"minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN), 101, "page faults served from memory"},
    {"major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ), 1, "page faults that waited for a disk"},
    {"context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES), 23, "times a thread left its CPU"},
    {"cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS), 1,
     "moves of a thread to another CPU"},
    {"alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS), 101,
     "misaligned accesses that the kernel fixed"},
    {"emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS), 101,
     "instructions that the kernel emulated"},
    {"cycles", "cpu-cycles", HARDWARE(CPU_CYCLES), 4000037,
     "cycles; this and those below need hardware counters"},
    {"instructions", NULL, HARDWARE(INSTRUCTIONS), 8000009, "instructions retired"},
    {"ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES), 4000037, "cycles at the nominal frequency"},
    {"branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS), 2000003, "branches retired"},
    {"branch-misses", NULL, HARDWARE(BRANCH_MISSES), 50021, "branches mispredicted"},
    {"cache-references", NULL, HARDWARE(CACHE_REFERENCES), 200003,
     "accesses to the last-level cache"},
    {"cache-misses", NULL, HARDWARE(CACHE_MISSES), 50021, "misses of the last-level cache"},
    {"stalled-cycles-frontend", NULL, HARDWARE(STALLED_CYCLES_FRONTEND), 2000003,
     "cycles stalled on issue"},
    {"stalled-cycles-backend", NULL, HARDWARE(STALLED_CYCLES_BACKEND), 2000003,
     "cycles stalled on retirement"},
    {"L1-dcache-loads", NULL, CACHE_READ(L1D, ACCESS), 2000003,
     "loads from the first-level data cache"},
    {"L1-dcache-load-misses", NULL, CACHE_READ(L1D, MISS), 200003, "loads that missed it"},
    {"L1-icache-load-misses", NULL, CACHE_READ(L1I, MISS), 200003,
     "fetches that missed the instruction cache"},
    {"LLC-loads", NULL, CACHE_READ(LL, ACCESS), 100003, "loads from the last-level cache"},
    {"LLC-load-misses", NULL, CACHE_READ(LL, MISS), 50021, "loads that missed it"},
    {"dTLB-loads", NULL, CACHE_READ(DTLB, ACCESS), 2000003, "loads through the data TLB"},
    {"dTLB-load-misses", NULL, CACHE_READ(DTLB, MISS), 50021, "loads that missed it"},
    {"iTLB-load-misses", NULL, CACHE_READ(ITLB, MISS), 20011,
     "fetches that missed the instruction TLB"},
};

const struct event_kind *event_kind_at(size_t index)
{
    return index < COUNT_OF(kinds) ? &kinds[index] : NULL;
}

bool event_is_kernel_only(const struct event_kind *kind)
{
    return kind->type == PERF_TYPE_SOFTWARE && (kind->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                                                kind->config == PERF_COUNT_SW_CPU_MIGRATIONS);
}

static struct error *find_kind(const char *name, const struct event_kind **found)
{
    struct suggestions near = {.wanted = name};
    for (const struct event_kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
        if (strcasecmp(kind->name, name) == 0 || (kind->alias && strcmp(kind->alias, name) == 0)) {
            *found = kind;
            return NULL;
        }
        suggestions_offer(&near, kind->name);
    }
    AUTO_FREE char *hint = suggestions_text(&near, "");
    return error_usage("unknown event '%s'%s", name, hint);
}

static struct error *add_event(char *text, event_choices *choices)
{
    const char *name = strsep(&text, "/");
    /* The clock is always sampled. */
    if (strcmp(name, "cpu") == 0 || strcmp(name, "cpu-clock") == 0 ||
        strcmp(name, "task-clock") == 0)
        return text ? error_usage("the rate of %s is set by -F, not by a period", name) : NULL;
    struct event_choice choice;
    TRY(find_kind(name, &choice.kind));
    choice.period = choice.kind->period;
    if (text && !decimal_whole(text, 1, INT32_MAX, &choice.period))
        return error_usage("the period of %s must be a number from 1 to %d, not '%s'", name,
                           INT32_MAX, text);
    VECTOR_EACH (earlier, choices) {
        if (earlier->kind == choice.kind) {
            *earlier = choice;
            return NULL;
        }
    }
    vector_push(choices, choice);
    return NULL;
}

struct error *events_parse(const char *list, event_choices *choices)
{
    AUTO_FREE char *copy = mem_strdup(list);
    for (char *rest = copy, *text; (text = strsep(&rest, ","));)
        TRY(add_event(text, choices));
    return NULL;
}
