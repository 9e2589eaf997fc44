#include "analysis/views/breakdown.h"

#include "analysis/frames.h"
#include "base/quantity.h"
#include "base/text.h"
#include "base/text_stream.h"

enum { CALLERS_SHOWN = 5, USUAL_STACKS = 3, USUAL_PERCENT = 1 };

struct breakdown breakdown_new(const struct request *request)
{
    if (request->threshold_percent >= 0)
        return (struct breakdown){.least_percent = request->threshold_percent};
    return (struct breakdown){.least_percent = USUAL_PERCENT,
                              .most_stacks = request->limit == 0 ? 0 : USUAL_STACKS};
}

static int compare_entries(const void *left, const void *right)
{
    const struct breakdown_entry *a = left, *b = right;
    int order = COMPARE(a->group, b->group);
    order = order ? order : COMPARE(a->state, b->state);
    order = order ? order : COMPARE(b->ns, a->ns);
    return order ? order : COMPARE(a->node, b->node);
}

static bool is_plumbing(const struct code *code, uint32_t function)
{
    static const char *const prefixes[] = {"libc.so",  "libc-",  "libpthread",
                                           "libtare-", "[wait]", NULL};
    if (starts_with_any(code_library_name(code, function), prefixes))
        return true;
    return code_function_name(code, function)[0] == '_' && !frames_is_wrapper(code, function);
}

/* A wait's stack ends, for this view, at the function of libc that the program called. How it was
 * seen, by a hook or in /proc, then makes no difference. */
static uint32_t entry_node(const struct breakdown *breakdown, uint32_t leaf)
{
    const uint32_t *parents = breakdown->tree.parents.items;
    const uint32_t *functions = breakdown->tree.functions.items;
    bool is_mark = wall_state_of(breakdown->code, functions[leaf]) != WALL_CPU;
    if (!is_mark || parents[leaf] == ID_NONE)
        return leaf;
    uint32_t node = parents[leaf];
    while (parents[node] != ID_NONE && is_plumbing(breakdown->code, functions[node]) &&
           is_plumbing(breakdown->code, functions[parents[node]]))
        node = parents[node];
    return parents[node] == ID_NONE ? parents[leaf] : node;
}

struct error *breakdown_make(const struct snapshot *snapshot, const struct wall *wall,
                             const uint32_t *groups, size_t count, struct breakdown *breakdown)
{
    const struct callsites *callsites = &snapshot->callsites;
    breakdown->code = &callsites->code;
    AUTO_FREE int64_t *weights = mem_alloc(callsites_count(callsites), sizeof *weights);
    VECTOR_EACH (share, &wall->shares)
        weights[share->callsite] += share->ns;
    TRY(call_tree_build(callsites, weights, NULL, &breakdown->tree));

    breakdown->totals = mem_alloc(count, sizeof *breakdown->totals);
    AUTO(map_free) struct map indexes = {0};
    VECTOR_EACH (share, &wall->shares) {
        uint32_t node = entry_node(breakdown, breakdown->tree.leaves[share->callsite]);
        struct breakdown_entry entry = {groups[share->window], node, share->state, 0};
        bool is_new;
        uint64_t key = map_pair(entry.group, entry.node * WALL_STATES + entry.state);
        union map_value *index = map_insert(&indexes, key, &is_new);
        if (is_new) {
            index->number = (int64_t)breakdown->entries.count;
            vector_push(&breakdown->entries, entry);
        }
        breakdown->entries.items[index->number].ns += share->ns;
        breakdown->totals[entry.group][entry.state] += share->ns;
    }
    vector_sort(&breakdown->entries, compare_entries);
    breakdown->first_entries = mem_alloc(count, sizeof *breakdown->first_entries);
    for (size_t i = breakdown->entries.count; i-- > 0;)
        breakdown->first_entries[breakdown->entries.items[i].group] = i;
    return NULL;
}

void breakdown_free(struct breakdown *breakdown)
{
    call_tree_free(&breakdown->tree);
    vector_free(&breakdown->entries);
    free(breakdown->totals);
    free(breakdown->first_entries);
}

int64_t breakdown_total(const struct breakdown *breakdown, uint32_t group)
{
    int64_t total = 0;
    for (enum wall_state state = 0; state < WALL_STATES; state++)
        total += breakdown->totals[group][state];
    return total;
}

void breakdown_add_columns(struct table *table)
{
    static const struct column columns[] = {
        {"state", COLUMN_DATA, NULL},  {"percent", COLUMN_PERCENT, "share"},
        {"ns", COLUMN_WEIGHT, "time"}, {"label", COLUMN_NAME, "state, and where"},
        {"stack", COLUMN_DATA, NULL},
    };
    table->unit = "ns";
    table_add_columns(table, columns, COUNT_OF(columns));
}

typedef VECTOR(uint32_t) function_list;

/* Innermost first. */
static function_list functions_of(const struct breakdown *breakdown, uint32_t node)
{
    function_list functions = {0};
    for (; node != ID_NONE; node = breakdown->tree.parents.items[node])
        vector_push(&functions, breakdown->tree.functions.items[node]);
    return functions;
}

/* Without how libc started the thread, and without wrappers unless they are all there is. */
static function_list telling_functions(const struct code *code, const function_list *functions)
{
    size_t end = LEAST(functions->count, (size_t)1);
    while (end < functions->count && !frames_is_start(code, functions->items[end]))
        end++;
    while (end > 2 && is_plumbing(code, functions->items[end - 1]))
        end--;
    function_list kept = {0};
    for (size_t i = 0; i < end; i++) {
        if (i == 0 || !frames_is_wrapper(code, functions->items[i]))
            vector_push(&kept, functions->items[i]);
    }
    if (kept.count == 1 && end > 1)
        vector_push(&kept, functions->items[1]);
    return kept;
}

static void add_place(const struct code *code, const function_list *functions, struct table *table)
{
    AUTO_VECTOR function_list shown = telling_functions(code, functions);
    AUTO_FREE char *text = mem_strdup("  ");
    for (size_t i = 0; i < shown.count && i <= CALLERS_SHOWN; i++) {
        AUTO_FREE char *start = text;
        text = mem_printf("%s%s%s%s", start, i > 0 ? " < " : "",
                          code_function_name(code, shown.items[i]),
                          i == CALLERS_SHOWN && i + 1 < shown.count ? " < ..." : "");
    }
    table_text(table, text);
}

static void add_stack(const struct code *code, const function_list *functions, struct table *table)
{
    AUTO_FREE char *text = NULL;
    FILE *stream = text_stream_open(&text, NULL);
    for (size_t i = functions->count; i-- > 0;)
        fprintf(stream, "%s%s", code_function_name(code, functions->items[i]), i ? ";" : "");
    fclose(stream);
    table_text(table, text);
}

struct row_start {
    const struct cell *lead;
    size_t lead_count;
    int64_t whole;
};

static void start_row(const struct row_start *start, enum wall_state state, int64_t ns,
                      struct table *table)
{
    for (const struct cell *cell = start->lead; cell < start->lead + start->lead_count; cell++) {
        if (cell->type == CELL_TEXT)
            table_text(table, cell->text);
        else
            vector_push(&table->cells, *cell);
    }
    table_text(table, wall_state_name(state));
    table_share(table, ns, start->whole);
    table_integer(table, ns);
}

void breakdown_add_rows(const struct breakdown *breakdown, uint32_t group, const struct cell *lead,
                        size_t lead_count, struct table *table)
{
    struct row_start start = {lead, lead_count, breakdown_total(breakdown, group)};
    const struct breakdown_entry *entries = breakdown->entries.items;
    size_t rank = 0, first = breakdown->first_entries[group];
    for (size_t i = first; i < breakdown->entries.count && entries[i].group == group; i++) {
        enum wall_state state = entries[i].state;
        rank = i == first || state != entries[i - 1].state ? 0 : rank + 1;
        if (rank == 0) {
            start_row(&start, state, breakdown->totals[group][state], table);
            table_text(table, wall_state_name(state));
            table_null(table);
        }
        if (percent_of(entries[i].ns, start.whole) < breakdown->least_percent ||
            (breakdown->most_stacks > 0 && rank >= breakdown->most_stacks))
            continue;
        AUTO_VECTOR function_list functions = functions_of(breakdown, entries[i].node);
        start_row(&start, state, entries[i].ns, table);
        add_place(breakdown->code, &functions, table);
        add_stack(breakdown->code, &functions, table);
    }
}
