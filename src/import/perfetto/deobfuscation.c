/* DeobfuscationMapping: new names for the classes, fields and frames that came before it. */
#include "base/text.h"
#include "import/perfetto/java_names.h"

/* A class and a member have the first two in common. */
enum name_field { OLD_NAME = 1, NEW_NAME, NAME_FIELDS, MEMBERS = NAME_FIELDS, METHODS };

struct renaming {
    const char *old, *new;
};

struct deobfuscation {
    struct pf_trace *trace;
    struct java_names frames; /* by name; the package is NULL for compiled code of any */
    size_t frames_seen;

    const char *package;       /* of the mapping that is being read */
    struct graph_names *graph; /* may be NULL */
};

static void *open_deobfuscation(struct pf_trace *trace)
{
    struct deobfuscation *maps = NEW(struct deobfuscation);
    maps->trace = trace;
    return maps;
}

static void close_deobfuscation(void *state)
{
    struct deobfuscation *maps = state;
    java_names_free(&maps->frames);
    free(maps);
}

static const char *keep(struct deobfuscation *maps, const char *text)
{
    return pf_keep(maps->trace, text, strlen(text));
}

static void index_new_frames(struct deobfuscation *maps)
{
    static const char compiled[] = "/memfd:";
    for (struct pf_frame frame; pf_frame_at(maps->trace, maps->frames_seen, &frame);
         maps->frames_seen++) {
        if (!frame.name || !frame.mapping_path || !strchr(frame.name, '.') ||
            !pf_repeat(maps->trace, frame.mapping_path))
            continue;
        const char *package = pf_package_of_location(maps->trace, frame.mapping_path);
        if (package || starts_with(frame.mapping_path, compiled))
            java_names_add(&maps->frames, keep(maps, frame.name),
                           (struct java_name){.package = package, .row = frame.id});
    }
}

static bool is_of_package(const struct deobfuscation *maps, const struct java_name *name)
{
    return !name->package || name->package == maps->package;
}

static void rename_classes(struct deobfuscation *maps, struct renaming class)
{
    const struct java_names *classes = &maps->graph->classes;
    for (struct java_name *each = NULL; (each = java_names_next(classes, class.old, each));) {
        if (!pf_repeat(maps->trace, each->name) || !pf_repeat(maps->trace, class.new))
            return;
        if (!is_of_package(maps, each))
            continue;
        struct java_core_name core = java_core_name(each->name);
        AUTO_FREE char *name = mem_printf("%.*s%s%s", (int)(core.start - each->name), each->name,
                                          class.new, core.start + core.length);
        each->new_name = keep(maps, name);
    }
}

static void rename_members(struct deobfuscation *maps, const struct java_names *members,
                           struct renaming class, struct renaming member)
{
    if (!pf_repeat(maps->trace, class.old))
        return;
    AUTO_FREE char *old = mem_printf("%s.%s", class.old, member.old);
    const char *key = keep(maps, old);
    for (struct java_name *each = NULL; (each = java_names_next(members, key, each));) {
        if (!pf_repeat(maps->trace, class.new) || !pf_repeat(maps->trace, member.new))
            return;
        if (!is_of_package(maps, each))
            continue;
        AUTO_FREE char *qualified = mem_printf("%s.%s", class.new, member.new);
        each->new_name = strchr(member.new, '.') ? member.new : keep(maps, qualified);
    }
}

static bool read_renaming(struct deobfuscation *maps, struct cursor message,
                          struct renaming *renaming)
{
    struct proto_field fields[NAME_FIELDS];
    if (!proto_read_fields(message, fields, NAME_FIELDS))
        return false;
    const char *old = pf_text(maps->trace, &fields[OLD_NAME]);
    const char *new = pf_text(maps->trace, &fields[NEW_NAME]);
    *renaming = (struct renaming){old ? old : "", new ? new : ""};
    return true;
}

static bool read_class(struct deobfuscation *maps, struct cursor message)
{
    struct renaming class, member;
    if (!read_renaming(maps, message, &class))
        return false;
    if (maps->graph)
        rename_classes(maps, class);
    PROTO_EACH (field, &message) {
        if (field.number != METHODS && !(field.number == MEMBERS && maps->graph))
            continue;
        if (!read_renaming(maps, proto_message(&field), &member))
            return false;
        rename_members(maps, field.number == METHODS ? &maps->frames : &maps->graph->fields, class,
                       member);
    }
    return true;
}

static struct error *read_mapping(void *state, struct pf_packet *packet)
{
    enum { PACKAGE = 1, CLASSES = 3 };
    struct deobfuscation *maps = state;
    struct proto_field package = proto_find(packet->payload, PACKAGE);
    maps->package = pf_text(maps->trace, &package);
    maps->graph = pf_heap_graph_names(maps->trace);
    index_new_frames(maps);
    PROTO_EACH (field, &packet->payload) {
        if (field.number == CLASSES && !read_class(maps, proto_message(&field)))
            cursor_fail(&packet->payload);
    }
    return NULL;
}

static struct error *name_frames(void *state)
{
    const struct deobfuscation *maps = state;
    struct batch *batch = catalog_batch(pf_job(maps->trace)->catalog);
    VECTOR_EACH (frame, &maps->frames.names) {
        if (frame->new_name)
            batch_add_naming(batch, (struct naming_row){.frame_id = frame->row,
                                                        .deobfuscated_name = frame->new_name});
    }
    return NULL;
}

const struct pf_handler pf_deobfuscation_handler = {
    .fields = {PF_DEOBFUSCATION_MAPPING},
    .open = open_deobfuscation,
    .read = read_mapping,
    .finish = name_frames,
    .close = close_deobfuscation,
};
