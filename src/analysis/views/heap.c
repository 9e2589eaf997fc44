/* Who allocates, who holds the peak and what is never freed. */
#include "analysis/heap/caveats.h"
#include "analysis/heap/facts.h"
#include "analysis/stack.h"
#include "analysis/views/registry.h"
#include "base/quantity.h"

#include <inttypes.h>

enum {
    USUAL_LIMIT = 5,
    LIMIT_OF_ONE_METRIC = 20,
    LEAST_SIZE_PERCENT = 1, /* of the blocks or of the bytes, for a size to be shown as text */
};

struct listing {
    const struct heap_survey *survey;
    struct report *report;
    size_t limit;
    bool wants_data;
    enum heap_measure only; /* HEAP_MEASURES for all */
    bool only_count;
    bool is_cut;
};

struct section {
    const char *heading, *by;
    enum heap_measure measure;
    bool by_count;
    int64_t whole;
};

/* What a row is about. Whatever does not apply is 0. */
struct subject {
    const char *label, *name;
    int64_t pid, most_bytes;
    const struct heap_place *place;
};

static const struct column columns[] = {
    {"heading", COLUMN_HEADING, NULL}, {"metric", COLUMN_DATA, NULL},
    {"by", COLUMN_DATA, NULL},         {"percent", COLUMN_PERCENT, "share"},
    {"bytes", COLUMN_BYTES, "size"},   {"low", COLUMN_BYTES, "from"},
    {"high", COLUMN_BYTES, "to"},      {"count", COLUMN_COUNT, "blocks"},
    {"label", COLUMN_NAME, "what"},    {"name", COLUMN_DATA, NULL},
    {"file", COLUMN_DATA, NULL},       {"line", COLUMN_DATA, NULL},
    {"stack", COLUMN_DATA, NULL},      {"pid", COLUMN_DATA, NULL},
    {"most_bytes", COLUMN_DATA, NULL}, {"time_ns", COLUMN_DATA, NULL},
};

static void add_optional(struct table *table, bool is_given, int64_t number)
{
    if (is_given)
        table_integer(table, number);
    else
        table_null(table);
}

static void add_nulls(struct table *table, size_t count)
{
    while (count-- > 0)
        table_null(table);
}

/* The cells "name", "file", "line" and "stack". */
static void add_place(const struct callsites *callsites, const struct heap_place *place,
                      struct table *table)
{
    const struct code *code = &callsites->code;
    const struct location *location = &code->locations.items[place->origin.location];
    AUTO_FREE char *stack = stack_text(callsites, place->heaviest_callsite);
    table_text(table, code_function_name(code, location->function));
    table_text(table, code_text(code, location->file));
    table_positive(table, location->line);
    table_text(table, stack);
}

static int64_t weight_of(const struct section *section, const struct heap_tally *tally)
{
    struct heap_figure figure = heap_tally_measure(tally, section->measure);
    return section->by_count ? figure.count : figure.size;
}

static void add_row(const struct listing *listing, const struct section *section,
                    const struct heap_tally *tally, struct subject subject)
{
    struct table *table = &listing->report->table;
    struct heap_figure figure = heap_tally_measure(tally, section->measure);
    struct heap_bounds bounds = heap_figure_bounds(figure, section->measure, tally->interval);
    table_text(table, section->heading);
    table_text(table, heap_measure_name(section->measure));
    table_text(table, section->by);
    table_share(table, weight_of(section, tally), section->whole);
    table_integer(table, figure.size);
    add_optional(table, tally->interval > 0, bounds.low);
    add_optional(table, tally->interval > 0, bounds.high);
    table_integer(table, figure.count);
    table_text(table, subject.label);
    if (subject.place) {
        add_place(&listing->survey->history.snapshot->callsites, subject.place, table);
    } else {
        table_text(table, subject.name);
        add_nulls(table, 3);
    }
    add_optional(table, subject.pid != 0, subject.pid);
    add_optional(table, subject.most_bytes != 0, subject.most_bytes);
    table_null(table);
}

static struct section section_of(const struct listing *listing, enum heap_measure measure,
                                 const char *by)
{
    struct section section = {
        .heading = heap_measure_title(&listing->survey->history, measure),
        .by = by,
        .measure = measure,
        /* What short lives cost is calls, not room. */
        .by_count = listing->only == measure ? listing->only_count : measure == HEAP_SHORT_LIVED,
    };
    section.whole = weight_of(&section, &listing->survey->total);
    return section;
}

static size_t cut_to_limit(struct listing *listing, size_t count)
{
    listing->is_cut |= count > listing->limit;
    return LEAST(count, listing->limit);
}

static void add_places(struct listing *listing, enum heap_measure measure)
{
    const struct code *code = &listing->survey->history.snapshot->callsites.code;
    struct section section = section_of(listing, measure, "site");
    AUTO_VECTOR heap_places places = heap_survey_places(listing->survey, measure, section.by_count);
    section.whole = 0;
    VECTOR_EACH (place, &places)
        section.whole += place->weight;
    places.count = cut_to_limit(listing, places.count);
    VECTOR_EACH (place, &places) {
        AUTO_FREE char *label = heap_origin_text(code, &place->origin);
        add_row(listing, &section, &place->tally, (struct subject){.label = label, .place = place});
    }
}

/* Where one section stands for all measures, its labels carry two more. */
static char *label_of(const struct listing *listing, const struct heap_group *group)
{
    AUTO_FREE char *name =
        group->pid ? mem_printf("%s %" PRId64, group->name, group->pid) : mem_strdup(group->name);
    if (listing->wants_data || listing->only != HEAP_MEASURES)
        return TAKE(name);
    return mem_printf("%s: %s at the peak, %s %s", name,
                      format_bytes(group->tally.at_peak.size).text,
                      format_bytes(heap_tally_measure(&group->tally, HEAP_LEAKED).size).text,
                      heap_all_exited(&listing->survey->history) ? "never freed" : "at the end");
}

struct ranked_group {
    int64_t weight;
    const struct heap_group *group;
};

static int heavier_first(const void *left, const void *right)
{
    const struct ranked_group *a = left, *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->group, b->group);
}

static void add_groups(struct listing *listing, enum heap_measure measure, enum heap_key key)
{
    static const char *const keys[HEAP_KEYS] = {"stage", "heap", "process"};
    const struct heap_survey *survey = listing->survey;
    struct section section = section_of(listing, measure, keys[key]);
    AUTO_FREE char *heading = mem_printf("%s, by %s", section.heading, keys[key]);
    section.heading = heading;
    AUTO_VECTOR VECTOR(struct ranked_group) ranked = {0};
    VECTOR_EACH (group, &survey->groups[key]) {
        if (weight_of(&section, &group->tally) > 0)
            vector_push(&ranked, {weight_of(&section, &group->tally), group});
    }
    bool says_nothing = key == HEAP_BY_STAGE ? survey->history.stage_count == 0
                                             : ranked.count < 2 && !listing->wants_data;
    if (says_nothing)
        return;
    if (measure == HEAP_GROWTH || measure == HEAP_SHRINKAGE)
        section.whole = 0; /* a part may be more than the whole, so there are no shares */
    vector_sort(&ranked, heavier_first);
    ranked.count = cut_to_limit(listing, ranked.count);
    VECTOR_EACH (each, &ranked) {
        const struct heap_group *group = each->group;
        AUTO_FREE char *label = label_of(listing, group);
        add_row(listing, &section, &group->tally,
                (struct subject){.label = label, .name = group->name, .pid = group->pid});
    }
}

static void add_sizes(struct listing *listing)
{
    struct heap_figure all = listing->survey->total.allocated;
    struct section section = {"Allocated, by size", "size", HEAP_ALLOC, true, all.count};
    VECTOR_EACH (class, &listing->survey->sizes) {
        struct heap_figure figure = class->tally.allocated;
        if (listing->limit < SIZE_MAX && percent_of(figure.count, all.count) < LEAST_SIZE_PERCENT &&
            percent_of(figure.size, all.size) < LEAST_SIZE_PERCENT) {
            listing->is_cut = true;
            continue;
        }
        int64_t most = class->most_bytes;
        AUTO_FREE char *label = most <= 1
                                    ? mem_strdup("up to 1 B")
                                    : mem_printf("over %s, up to %s", format_bytes(most / 2).text,
                                                 format_bytes(most).text);
        add_row(listing, &section, &class->tally,
                (struct subject){.label = label, .most_bytes = most});
    }
}

static void add_levels(const struct listing *listing)
{
    enum { CELLS_BETWEEN = 10 };
    struct table *table = &listing->report->table;
    VECTOR_EACH (level, &listing->survey->levels) {
        table_text(table, "Over time");
        table_text(table, "live");
        table_text(table, "time");
        table_null(table);
        table_integer(table, level->bytes);
        add_nulls(table, CELLS_BETWEEN);
        table_integer(table, level->time);
    }
}

static void add_measure(struct listing *listing, enum heap_measure measure, bool with_groups)
{
    if (listing->wants_data) {
        struct section section = section_of(listing, measure, "total");
        add_row(listing, &section, &listing->survey->total, (struct subject){.label = "all"});
    }
    add_places(listing, measure);
    for (enum heap_key key = 0; with_groups && key < HEAP_KEYS; key++)
        add_groups(listing, measure, key);
}

static void add_everything(struct listing *listing, bool has_range)
{
    static const enum heap_measure measures[] = {HEAP_PEAK, HEAP_LEAKED, HEAP_ALLOC,
                                                 HEAP_SHORT_LIVED};
    if (has_range) {
        add_measure(listing, HEAP_GROWTH, listing->wants_data);
        add_measure(listing, HEAP_SHRINKAGE, listing->wants_data);
    }
    for (size_t i = 0; i < COUNT_OF(measures); i++)
        add_measure(listing, measures[i], listing->wants_data);
    for (enum heap_key key = 0; !listing->wants_data && key < HEAP_KEYS; key++)
        add_groups(listing, HEAP_ALLOC, key);
    add_sizes(listing);
    if (listing->wants_data)
        add_levels(listing);
}

static void add_footnotes(const struct listing *listing, const struct filter *filter)
{
    struct report *report = listing->report;
    const struct heap_history *history = &listing->survey->history;
    heap_add_caveats(history, listing->only, report);
    if (listing->survey->stacks.count == 0 && history->whole.allocated.size > 0)
        report_remark(report, REMARK_OMISSION, "No allocation passes the filters.");
    if (listing->is_cut)
        report_remark(report, REMARK_OMISSION, "Lesser rows are left out; --limit 0 shows all.");
    if (table_rows(&report->table) == 0 || listing->only != HEAP_MEASURES)
        return;
    report_remark(report, REMARK_FOOTNOTE,
                  "Shares of short-lived blocks and of sizes are by count.");
    if (heap_all_exited(history) &&
        heap_tally_measure(&listing->survey->total, HEAP_LEAKED).size > 0)
        report_remark(report, REMARK_FOOTNOTE,
                      "What is never freed may still be in use; tare record --heap-graph tells the "
                      "true leaks.");
    if (!filter->has_range)
        report_remark(report, REMARK_FOOTNOTE,
                      "--since and --until show what grew between two moments.");
    report_remark(
        report, REMARK_FOOTNOTE,
        "For whole stacks, give tare report tree or tare export --to svg a --metric: peak, "
        "leaked, alloc, short-lived or growth.");
}

static struct error *run(struct snapshot *snapshot, const struct request *request,
                         struct report *report)
{
    const struct filter *filter = &request->filter;
    struct listing listing = {
        .report = report, .wants_data = request->wants_data, .only = HEAP_MEASURES};
    if (filter->metric && !heap_measure_parse(filter->metric, &listing.only, &listing.only_count))
        return error_usage(
            "'%s' is no metric of heaps: use peak, leaked, alloc, short-lived, growth "
            "or shrinkage, alone or with -count",
            filter->metric);
    listing.limit = rows_to_show(request, filter->metric ? LIMIT_OF_ONE_METRIC : USUAL_LIMIT);

    AUTO(heap_survey_free) struct heap_survey survey;
    TRY(heap_survey_make(snapshot, filter, report, &survey));
    listing.survey = &survey;
    TRY(heap_add_facts(&survey, report));
    table_add_columns(&report->table, columns, COUNT_OF(columns));
    /* A heap that was not seen is not one of size 0. */
    if (survey.history.heaps.count > 0 && filter->metric)
        add_measure(&listing, listing.only, true);
    else if (survey.history.heaps.count > 0)
        add_everything(&listing, filter->has_range);
    add_footnotes(&listing, filter);
    return NULL;
}

const struct analysis heap_analysis = {
    .name = "heap",
    .summary = "who allocates, who holds the peak and what is never freed (needs --heap)",
    .settings = {"limit"},
    .shows_no_samples = true,
    .takes_heaps = true,
    .is_immune_to_overhead = true,
    .run = run,
};
