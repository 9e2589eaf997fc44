/* HeapGraph: follows the dumps of a trace, which may interleave, and stores each at its end. */
#include "derive/graph.h"
#include "import/perfetto/graph_dump.h"
#include "import/perfetto/java_names.h"
#include "import/resources.h"

struct heap_graphs {
    struct pf_trace *trace;
    struct map dump_by_sequence;
    struct graph_row_counts mentioned, stored; /* `stored` is past the last that is */
    uint32_t field_rows;
    struct graph_names names;
};

static void *open_graphs(struct pf_trace *trace)
{
    struct heap_graphs *graphs = NEW(struct heap_graphs);
    graphs->trace = trace;
    return graphs;
}

static void close_graphs(void *state)
{
    struct heap_graphs *graphs = state;
    MAP_EACH (entry, &graphs->dump_by_sequence)
        graph_dump_free(entry->value.pointer);
    map_free(&graphs->dump_by_sequence);
    java_names_free(&graphs->names.classes);
    java_names_free(&graphs->names.fields);
    free(graphs);
}

static void keep_names(struct heap_graphs *graphs, const struct heap_graph *graph, uint32_t pid)
{
    struct pf_trace *trace = graphs->trace;
    const char *own_package = pf_package_of_process(trace, pid);
    for (size_t i = 0; i < graph->classes.count; i++) {
        const struct graph_class *class = &graph->classes.items[i];
        if (!class->name)
            continue;
        const char *package = pf_package_of_location(trace, class->location);
        struct java_core_name core = java_core_name(class->name);
        java_names_add(&graphs->names.classes, pf_keep(trace, core.start, core.length),
                       (struct java_name){.name = pf_keep(trace, class->name, strlen(class->name)),
                                          .package = package ? package : own_package,
                                          .row = graph->class_ids.items[i]});
    }
    VECTOR_EACH (field, &graph->fields) {
        uint32_t row = graphs->field_rows++;
        if (field->name)
            java_names_add(&graphs->names.fields, pf_keep(trace, field->name, strlen(field->name)),
                           (struct java_name){.row = row});
    }
}

/* Rows that simply follow those before are quicker to write without their ids. */
static void drop_needless_ids(graph_indexes *ids, uint32_t *stored)
{
    if (ids->count == 0)
        return;
    uint32_t end = vector_last(ids) + 1;
    if (ids->items[0] == *stored && end - *stored == ids->count)
        vector_free(ids);
    *stored = GREATEST(*stored, end);
}

static void end_dump(struct heap_graphs *graphs, uint32_t sequence, bool is_whole)
{
    struct catalog *catalog = pf_job(graphs->trace)->catalog;
    struct graph_dump *dump = map_pointer(&graphs->dump_by_sequence, sequence);
    map_remove(&graphs->dump_by_sequence, sequence);
    graph_dump_resolve(dump);
    uint32_t pid = dump->pid;
    struct heap_graph *graph = TAKE(dump->graph);
    graph_dump_free(dump);
    graph->is_cut_short |= !is_whole;
    if (graph->is_cut_short)
        catalog_note(catalog, "graph_cut_short",
                     "a heap graph of pid %u lacks some of its packets, so objects, names or roots "
                     "may be missing",
                     pid);
    keep_names(graphs, graph, pid);
    drop_needless_ids(&graph->class_ids, &graphs->stored.classes);
    drop_needless_ids(&graph->object_ids, &graphs->stored.objects);
    drop_needless_ids(&graph->reference_ids, &graphs->stored.references);
    graph_submit(catalog, graph);
}

static int compare_sequences(const void *left, const void *right)
{
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static void end_all_dumps(struct heap_graphs *graphs)
{
    AUTO_VECTOR VECTOR(uint32_t) sequences = {0};
    MAP_EACH (entry, &graphs->dump_by_sequence)
        vector_push(&sequences, (uint32_t)entry->key);
    vector_sort(&sequences, compare_sequences);
    VECTOR_EACH (sequence, &sequences)
        end_dump(graphs, *sequence, false);
}

struct graph_names *pf_heap_graph_names(struct pf_trace *trace)
{
    struct heap_graphs *graphs = pf_handler_state(trace, &pf_heap_graph_handler);
    if (!graphs)
        return NULL;
    end_all_dumps(graphs);
    return &graphs->names;
}

enum packet_field { PID = 1, CONTINUED = 5, INDEX, FIELDS };

static struct graph_dump *dump_of(struct heap_graphs *graphs, const struct pf_packet *packet,
                                  const struct proto_field *fields)
{
    uint32_t pid = (uint32_t)fields[PID].value;
    struct graph_dump *dump = map_pointer(&graphs->dump_by_sequence, packet->sequence_id);
    if (dump) {
        bool starts_again = fields[INDEX].value == 0 && packet->ts != dump->graph->ts;
        if (!starts_again && (pid == 0 || pid == dump->pid))
            return dump;
        end_dump(graphs, packet->sequence_id, false);
    }
    dump = NEW(struct graph_dump);
    *dump = (struct graph_dump){
        .trace = graphs->trace,
        .rows = &graphs->mentioned,
        .graph = graph_new(pf_process(graphs->trace, pid), pf_storable(packet->ts)),
        .pid = pid};
    map_insert(&graphs->dump_by_sequence, packet->sequence_id, NULL)->pointer = dump;
    return dump;
}

static struct error *read_graph(void *state, struct pf_packet *packet)
{
    struct heap_graphs *graphs = state;
    struct proto_field fields[FIELDS];
    if (!proto_read_fields(packet->payload, fields, FIELDS)) {
        cursor_fail(&packet->payload);
        return NULL;
    }
    struct graph_dump *dump = dump_of(graphs, packet, fields);
    TRY(graph_dump_read(dump, &packet->payload));
    dump->graph->is_cut_short |= packet->payload.failed || fields[INDEX].value != dump->next_index;
    dump->next_index = fields[INDEX].value + 1;
    if (!fields[CONTINUED].value)
        end_dump(graphs, packet->sequence_id, true);
    return NULL;
}

static struct error *write_new_names(struct import_job *job, const struct java_names *names,
                                     const char *sql, uint32_t rows)
{
    VECTOR_EACH (name, &names->names) {
        if (!name->new_name)
            continue;
        catalog_add_row(job->catalog, sql,
                        VALUES(text_value(name->new_name), number_value(rows - 1 - name->row)));
        TRY(import_make_room(job));
    }
    return NULL;
}

static struct error *finish_graphs(void *state)
{
    struct heap_graphs *graphs = state;
    struct import_job *job = pf_job(graphs->trace);
    end_all_dumps(graphs);
    TRY(write_new_names(job, &graphs->names.classes, import_rename_graph_class_sql,
                        graphs->stored.classes));
    return write_new_names(job, &graphs->names.fields, import_rename_graph_field_sql,
                           graphs->field_rows);
}

const struct pf_handler pf_heap_graph_handler = {
    .fields = {PF_HEAP_GRAPH},
    .open = open_graphs,
    .read = read_graph,
    .finish = finish_graphs,
    .close = close_graphs,
};
