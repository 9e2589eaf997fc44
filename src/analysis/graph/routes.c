#include "analysis/graph/routes.h"

#include "analysis/resources.h"
#include "base/suggest.h"
#include "base/text_stream.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>

enum { MOST_FOLLOWED = 2000 };

static bool is_short_for(const char *wanted, const char *name)
{
    size_t length = strlen(wanted), full = strlen(name);
    if (full <= length)
        return false;
    bool lacks_line = strncmp(name, wanted, length) == 0 && name[length] == ':' &&
                      isdigit((unsigned char)name[length + 1]);
    return lacks_line ||
           (strcmp(name + full - length, wanted) == 0 && strchr(".:$", name[full - length - 1]));
}

/* Without a Java package or outer class. */
static const char *simple_name(const char *name)
{
    const char *start = name + strlen(name);
    while (start > name && !strchr(".$", start[-1]))
        start--;
    return start;
}

/* Returns the name of one that it marked, or NULL. */
static const char *mark_named(const struct chosen_graph *graph, const char *name, bool *marks)
{
    const char *found = NULL;
    for (size_t i = 0; i < graph->classes.entries.count; i++) {
        const struct class_entry *class = &graph->classes.entries.items[i];
        marks[i] = strcmp(class->name, name) == 0 || strcmp(class->raw_name, name) == 0 ||
                   strcmp(class->type, name) == 0;
        found = marks[i] ? class->type : found;
    }
    return found;
}

struct error *graph_find_classes(const struct chosen_graph *graph, const char *name, bool **marks,
                                 const char **full_name)
{
    *marks = mem_alloc(graph->classes.entries.count, sizeof **marks);
    *full_name = mark_named(graph, name, *marks);
    if (*full_name)
        return NULL;
    struct suggestions longer = {.wanted = name}, near = {.wanted = name};
    VECTOR_EACH (row, &graph->rows) {
        const char *candidate = graph->classes.entries.items[row->class].type;
        const char *simple = simple_name(candidate);
        bool is_class_object = graph->classes.entries.items[row->class].kind == GRAPH_KIND_CLASS;
        if (is_short_for(name, candidate))
            suggestions_offer(&longer, candidate);
        if (!is_class_object || strchr(name, '<'))
            suggestions_offer(&near, candidate);
        if (!is_class_object && simple_name(name) == name)
            suggestions_offer(&near, simple);
    }
    if (longer.count == 1) {
        *full_name = mark_named(graph, longer.best[0].name, *marks);
        return NULL;
    }
    AUTO_FREE char *hint = suggestions_text(longer.count ? &longer : &near, "");
    return error_new("this heap graph has no class '%s'%s", name, hint);
}

struct finder {
    const struct chosen_graph *graph;
    struct routes *routes;
    struct interner shapes; /* numbers the routes */
    object_path path;
};

static void finder_free(struct finder *finder)
{
    interner_free(&finder->shapes);
    vector_free(&finder->path);
}

/* Its fate, then each pair of a class and a field once. */
static uint32_t shape_of(struct finder *finder, bool *is_new)
{
    AUTO_VECTOR VECTOR(uint64_t) shape = {0};
    AUTO(map_free) struct map seen = {0};
    const struct chosen_graph *graph = finder->graph;
    enum graph_fate fate = vector_last(&finder->path).fate;
    vector_push(&shape, graph->is_native ? fate : graph_fate_is_held(fate));
    for (size_t i = 0; i < finder->path.count; i++) {
        const struct object_entry *step = &finder->path.items[i];
        bool continues_chain = i > 0 && step[-1].class == step->class, added;
        uint64_t key = map_pair(step->class, (uint32_t)step->field_id + (step->field_id >= 0));
        if (continues_chain)
            continue;
        map_insert(&seen, key, &added);
        if (added)
            vector_push(&shape, key);
    }
    return intern_bytes(&finder->shapes, shape.items, shape.count * sizeof *shape.items, is_new);
}

static struct error *follow(struct finder *finder, int64_t id, double weight)
{
    TRY(graph_read_path(finder->graph, id, &finder->path));
    const struct object_entry *object = &vector_last(&finder->path);
    bool is_new;
    uint32_t index = shape_of(finder, &is_new);
    if (is_new)
        vector_push(&finder->routes->list,
                    {.example_id = id,
                     .example_size = object->retained_size,
                     .is_first = graph_fate_is_held(object->fate) != finder->graph->is_native});
    struct route *route = &finder->routes->list.items[index];
    route->weight += weight;
    finder->routes->weight += weight;
    if (object->retained_size > route->example_size) {
        route->example_id = id;
        route->example_size = object->retained_size;
    }
    return NULL;
}

static int compare_routes(const void *left, const void *right)
{
    const struct route *a = left, *b = right;
    if (a->is_first != b->is_first)
        return COMPARE(b->is_first, a->is_first);
    return a->weight != b->weight ? COMPARE(b->weight, a->weight)
                                  : COMPARE(a->example_id, b->example_id);
}

static char *list_class_ids(const struct chosen_graph *graph, const bool *marks)
{
    char *text = NULL;
    size_t count = 0;
    FILE *out = text_stream_open(&text, NULL);
    fputc('[', out);
    for (size_t i = 0; i < graph->classes.entries.count; i++) {
        if (marks[i])
            fprintf(out, "%s%" PRId64, count++ ? "," : "", graph->classes.entries.items[i].id);
    }
    fputc(']', out);
    fclose(out);
    return text;
}

/* The bytes are cut into equal stretches, and one byte of each is followed. The golden ratio moves
 * it about in its stretch, so that it cannot fall in step with a pattern of the objects. */
static double sampled_byte(int64_t sample, double stretch)
{
    const double golden_ratio = 0.6180339887498949;
    return ((double)sample + fmod((double)(sample + 1) * golden_ratio, 1)) * stretch;
}

static struct error *follow_instances(struct finder *finder, sqlite3_stmt *row)
{
    struct routes *routes = finder->routes;
    bool weighs_bytes = routes->amount.size > 0, samples = routes->amount.objects > MOST_FOLLOWED;
    double whole = (double)(weighs_bytes ? routes->amount.size : routes->amount.objects);
    double stretch = whole / MOST_FOLLOWED, passed = 0, next_byte = sampled_byte(0, stretch);
    int64_t taken = 0;
    struct error *error;
    while (sql_next_row(row, &error)) {
        double size = weighs_bytes ? sqlite3_column_double(row, 1) : 1, weight = samples ? 0 : size;
        passed += size;
        for (; samples && taken < MOST_FOLLOWED && next_byte < passed; weight += stretch)
            next_byte = sampled_byte(++taken, stretch);
        if (samples && weight == 0)
            continue;
        routes->sampled += samples;
        TRY(follow(finder, sqlite3_column_int64(row, 0), weight));
    }
    return error;
}

struct error *graph_find_routes(const struct chosen_graph *graph, const bool *marks,
                                struct routes *routes)
{
    VECTOR_EACH (total, &graph->rows) {
        routes->amount.objects += marks[total->class] ? total->objects : 0;
        routes->amount.size += marks[total->class] ? total->self_size + total->native_size : 0;
    }
    AUTO(finder_free) struct finder finder = {.graph = graph, .routes = routes};
    AUTO_FREE char *class_ids = list_class_ids(graph, marks);
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    TRY(sql_prepare(graph->snapshot->db, analysis_graph_instances_sql, &row));
    sqlite3_bind_int64(row, 1, graph->first_object_id);
    sqlite3_bind_int64(row, 2, graph->end_object_id);
    sqlite3_bind_text(row, 3, class_ids, -1, SQLITE_STATIC);
    TRY(follow_instances(&finder, row));
    vector_sort(&routes->list, compare_routes);
    return NULL;
}

void graph_routes_free(struct routes *routes)
{
    vector_free(&routes->list);
}
