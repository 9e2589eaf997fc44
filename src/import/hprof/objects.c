/* Turns the fields and elements that were set aside into references, and the roots' ids into
 * objects. */
#include "base/file.h"
#include "base/text.h"
#include "derive/graph.h"
#include "import/hprof/dump.h"
#include "import/hprof/index.h"

#include <errno.h>
#include <inttypes.h>

struct linker {
    struct hprof_dump *dump;
    struct heap_graph *graph;
    struct hprof_index index;

    struct input bodies;
    struct hprof_stream stream;
    bool *can_unload; /* by class */
    uint32_t registry_class;
    struct map registry_sizes;
    uint32_t class_field, super_field, loader_field, signers_field, domain_field, constant_field;
};

static void linker_free(struct linker *linker)
{
    free(linker->index.slots);
    input_close(&linker->bodies);
    free(linker->can_unload);
    map_free(&linker->registry_sizes);
}

static void link_field(struct linker *linker, uint32_t owner, uint32_t field, uint64_t address)
{
    hprof_add_reference(&linker->index, owner, graph_by_field(NO_ID, field), address);
}

static void link_if_set(struct linker *linker, uint32_t owner, uint32_t field, uint64_t address)
{
    if (address)
        link_field(linker, owner, field, address);
}

static void link_class_object(struct linker *linker, const struct hprof_class *class)
{
    VECTOR_EACH (field, &class->statics)
        link_field(linker, class->object, field->graph_field, field->value);
    link_if_set(linker, class->object, linker->super_field, class->super_id);
    link_if_set(linker, class->object, linker->loader_field, class->loader_id);
    link_if_set(linker, class->object, linker->signers_field, class->signers_id);
    link_if_set(linker, class->object, linker->domain_field, class->domain_id);
    VECTOR_EACH (constant, &class->constants)
        link_if_set(linker, class->object, linker->constant_field, *constant);
}

static void link_instance(struct linker *linker, uint32_t owner)
{
    const struct hprof_dump *dump = linker->dump;
    const struct graph_object *object = &linker->graph->objects.items[owner];
    const struct hprof_class *classes = dump->classes.items, *class = &classes[object->class];
    if (class->reference_fields * dump->id_size + class->primitive_bytes != linker->stream.left) {
        import_skip(dump->job, "the object 0x%" PRIx64 ": its fields do not fit its class",
                    object->address);
        linker->graph->is_cut_short = true;
        return;
    }
    for (uint32_t at = object->class; at != NO_ID; at = classes[at].next_with_fields) {
        VECTOR_EACH (field, &classes[at].fields) {
            size_t size = hprof_type_size(dump->id_size, field->type);
            uint64_t value = hprof_number(&linker->stream, size);
            if (field->type == HPROF_OBJECT)
                link_field(linker, owner, field->graph_field, value);
            else if (at == linker->registry_class &&
                     strcmp(hprof_string(dump->names, field->name_id), "size") == 0)
                map_insert(&linker->registry_sizes, owner, NULL)->number = (int64_t)value;
        }
    }
}

static void link_elements(struct linker *linker, uint32_t owner)
{
    for (uint64_t i = 0; linker->stream.left > 0 && !hprof_failed(&linker->stream); i++) {
        uint64_t address = hprof_id(&linker->stream);
        if (address)
            hprof_add_reference(&linker->index, owner, graph_by_position(NO_ID, i, false), address);
    }
}

static struct error *link_body(struct linker *linker, uint32_t owner)
{
    const struct graph_object *object = &linker->graph->objects.items[owner];
    struct hprof_stream *stream = &linker->stream;
    stream->left = (uint64_t)object->self_size;
    if (linker->dump->forms.items[owner] == HPROF_INSTANCE)
        link_instance(linker, owner);
    else
        link_elements(linker, owner);
    hprof_pass(stream, stream->left, NULL);
    if (linker->can_unload[object->class])
        link_field(linker, owner, linker->class_field,
                   linker->dump->classes.items[object->class].id);
    if (!hprof_failed(stream))
        return NULL;
    return error_first(TAKE(linker->bodies.error), error_new("a temporary file has shrunk"));
}

static bool is_lasting_loader(const char *name)
{
    static const char *const prefixes[] = {"jdk.internal.loader.ClassLoaders$",
                                           "sun.misc.Launcher$", NULL};
    return starts_with_any(name, prefixes);
}

/* An object keeps its class alive, and so its loader, which matters only if that can be unloaded.
 * Android has a field for it. */
static void link_loaders(struct linker *linker)
{
    struct heap_graph *graph = linker->graph;
    const struct hprof_dump *dump = linker->dump;
    linker->can_unload = mem_alloc(dump->classes.count, sizeof *linker->can_unload);
    for (uint32_t i = 0; i < dump->classes.count; i++) {
        struct graph_class *class = &graph->classes.items[i];
        class->loader = hprof_object_at(&linker->index, dump->classes.items[i].loader_id);
        if (class->loader != NO_ID && !dump->is_android) {
            uint32_t loader_class = graph->objects.items[class->loader].class;
            linker->can_unload[i] = !is_lasting_loader(graph->classes.items[loader_class].name);
        }
        if (strcmp(class->name, "libcore.util.NativeAllocationRegistry") == 0)
            linker->registry_class = i;
    }
}

static void link_roots(struct linker *linker)
{
    VECTOR_EACH (root, &linker->dump->roots) {
        uint32_t object = hprof_object_at(&linker->index, root->id);
        AUTO_FREE char *label = root->thread == NO_ID ? NULL
                                                      : hprof_frame_name(linker->dump->names,
                                                                         root->thread, root->depth);
        if (object != NO_ID)
            graph_add_root(
                linker->graph,
                (struct graph_root){.object = object, .type = (uint8_t)root->type, .label = label});
    }
}

/* The JVM may write its roots last. Most of what they hold, static fields hold too. */
static void root_classes(struct linker *linker)
{
    VECTOR_EACH (class, &linker->dump->classes) {
        if (class->is_dumped)
            graph_add_root(linker->graph,
                           (struct graph_root){.object = class->object,
                                               .type = GRAPH_ROOT_UNKNOWN,
                                               .label = "a class, in place of the lost roots"});
    }
}

static struct error *reread_bodies(struct linker *linker)
{
    FILE *bodies = linker->dump->bodies;
    if (fflush(bodies) != 0 || ferror(bodies) || fseek(bodies, 0, SEEK_SET) != 0)
        return error_errno(errno, "cannot set the objects of %s aside in %s",
                           linker->dump->job->input->name, file_temporary_folder());
    linker->stream = (struct hprof_stream){&linker->bodies, .id_size = linker->dump->id_size};
    return input_open_plain(fileno(bodies), "a temporary file", &linker->bodies);
}

struct error *hprof_link_objects(struct hprof_dump *dump)
{
    struct heap_graph *graph = dump->graph;
    AUTO(linker_free)
    struct linker linker = {.dump = dump, .graph = graph, .registry_class = NO_ID};
    linker.class_field = graph_add_field(graph, "java.lang.Object.class", NULL);
    linker.super_field = graph_add_field(graph, "java.lang.Class.superClass", NULL);
    linker.loader_field = graph_add_field(graph, "java.lang.Class.classLoader", NULL);
    linker.signers_field = graph_add_field(graph, "java.lang.Class.signers", NULL);
    linker.domain_field = graph_add_field(graph, "java.lang.Class.protectionDomain", NULL);
    linker.constant_field = graph_add_field(graph, "java.lang.Class.constant", NULL);
    TRY(reread_bodies(&linker));
    hprof_index_objects(&linker.index, graph);
    link_loaders(&linker);
    link_roots(&linker);
    if (graph->is_cut_short && dump->roots.count == 0)
        root_classes(&linker);
    size_t class_objects = 0;
    for (uint32_t i = 0; i < graph->objects.count; i++) {
        if (dump->forms.items[i] == HPROF_CLASS_OBJECT)
            link_class_object(&linker,
                              &dump->classes.items[dump->described.items[class_objects++]]);
        else if (dump->forms.items[i] < HPROF_BOOLEAN)
            TRY(link_body(&linker, i));
        if (graph->references.count > GRAPH_LIMIT)
            return error_new("%s: a dump has more than the limit of %zu references",
                             dump->job->input->name, GRAPH_LIMIT);
    }
    hprof_finish_references(&linker.index);
    graph_add_registered_sizes(graph, &linker.registry_sizes);
    return NULL;
}
