#include "import/perfetto/code.h"

#include "symbols/demangle.h"

/* That is up to a million frames. */
enum { MOST_STACK_BYTES = 1 << 20 };

/* Where ids are looked up. */
struct scope {
    struct pf_trace *trace;
    uint32_t sequence_id;
    struct pf_interned *first, *second;
};

struct pf_stacks *pf_stacks_new(void)
{
    return NEW(struct pf_stacks);
}

static void known_free(struct pf_known *known)
{
    interner_free(&known->keys);
    vector_free(&known->row_ids);
}

void pf_stacks_free(struct pf_stacks *stacks)
{
    known_free(&stacks->mappings);
    known_free(&stacks->frames);
    known_free(&stacks->stacks);
    map_free(&stacks->roots);
    vector_free(&stacks->frame_rows);
    map_free(&stacks->binaries);
    interner_free(&stacks->places);
    vector_free(&stacks->last_frame_at);
    vector_free(&stacks->iids);
    vector_free(&stacks->stack_key);
    free(stacks);
}

static uint32_t know(struct pf_known *known, const void *key, size_t size)
{
    bool added;
    uint32_t number = intern_bytes(&known->keys, key, size, &added);
    if (added)
        vector_push(&known->row_ids, NO_ID);
    return number;
}

static struct pf_entry *find(const struct scope *scope, enum pf_table table, uint64_t iid)
{
    struct pf_entry *entry = pf_entry(scope->first, table, iid);
    if (entry)
        return entry;
    /* The strings of a ProfilePacket are all in one table. */
    bool is_text = table != PF_MAPPINGS && table != PF_FRAMES && table != PF_CALLSTACKS;
    entry = is_text ? pf_entry(scope->first, PF_FUNCTION_NAMES, iid) : NULL;
    return entry ? entry : pf_entry(scope->second, table, iid);
}

static uint32_t find_text(const struct scope *scope, enum pf_table table, uint64_t iid)
{
    return iid ? pf_entry_text_id(scope->trace, find(scope, table, iid))
               : pf_text_id(scope->trace, "", 0);
}

uint32_t pf_build_id(struct pf_trace *trace, const struct proto_field *bytes)
{
    enum { BREAKPAD_SIZE = 33 };
    if (bytes->size == BREAKPAD_SIZE)
        return pf_field_text_id(trace, bytes);
    if (!pf_expand(trace, 2 * bytes->size))
        return pf_text_id(trace, "", 0);
    AUTO_FREE char *hex = mem_alloc(bytes->size, 2);
    for (size_t i = 0; i < bytes->size; i++) {
        hex[2 * i] = "0123456789abcdef"[bytes->bytes[i] >> 4];
        hex[2 * i + 1] = "0123456789abcdef"[bytes->bytes[i] & 15];
    }
    return pf_text_id(trace, hex, 2 * bytes->size);
}

static uint32_t find_build_id(const struct scope *scope, uint64_t iid)
{
    enum { TEXT = 2 };
    const struct pf_entry *entry = iid ? find(scope, PF_BUILD_IDS, iid) : NULL;
    if (!entry)
        return pf_text_id(scope->trace, "", 0);
    struct proto_field bytes = proto_find(pf_entry_message(entry), TEXT);
    return pf_build_id(scope->trace, &bytes);
}

static uint32_t join_path(const struct scope *scope, const struct proto_numbers *parts)
{
    AUTO_VECTOR struct proto_writer path = {0};
    VECTOR_EACH (iid, parts) {
        const char *part = pf_text_of(scope->trace, find_text(scope, PF_MAPPING_PATHS, *iid));
        if (!part || !pf_expand(scope->trace, strlen(part)))
            break;
        /* Chrome writes the whole path as one part. */
        if (path.count > 0 || *part != '/')
            vector_append(&path, "/", 1);
        vector_append(&path, part, strlen(part));
    }
    return pf_text_id(scope->trace, path.items, path.count);
}

static uint32_t find_mapping(const struct scope *scope, uint64_t iid)
{
    enum { BUILD_ID = 2, START_OFFSET, START, END, LOAD_BIAS, PATH, EXACT_OFFSET, FIELDS };
    struct pf_entry *entry = find(scope, PF_MAPPINGS, iid);
    if (!entry || entry->meaning != NO_ID)
        return entry ? entry->meaning : NO_ID;
    if (!pf_expand(scope->trace, entry->size))
        return NO_ID;
    uint64_t values[FIELDS] = {0};
    AUTO_VECTOR struct proto_numbers parts = {0};
    struct cursor message = pf_entry_message(entry);
    PROTO_EACH (field, &message) {
        if (field.number == PATH && !proto_append_numbers(&parts, &field, PROTO_VARINT))
            return NO_ID;
        if (field.number < FIELDS)
            values[field.number] = field.value;
    }
    struct pf_mapping_key key = {.path = join_path(scope, &parts),
                                 .build_id = find_build_id(scope, values[BUILD_ID]),
                                 .exact_offset = values[EXACT_OFFSET],
                                 .start_offset = values[START_OFFSET],
                                 .start = values[START],
                                 .end = values[END],
                                 .load_bias = values[LOAD_BIAS]};
    if (!message.failed)
        entry->meaning = know(&scope->trace->stacks->mappings, &key, sizeof key);
    return entry->meaning;
}

static uint32_t find_frame(const struct scope *scope, uint64_t iid)
{
    enum { NAME = 2, MAPPING, REL_PC, FILE_NAME, LINE, FIELDS };
    struct pf_entry *entry = find(scope, PF_FRAMES, iid);
    if (!entry || entry->meaning != NO_ID)
        return entry ? entry->meaning : NO_ID;
    if (!pf_expand(scope->trace, entry->size))
        return NO_ID;
    uint64_t values[FIELDS] = {0};
    struct cursor message = pf_entry_message(entry);
    PROTO_EACH (field, &message) {
        if (field.number < FIELDS)
            values[field.number] = field.value;
    }
    struct pf_frame_key key = {
        .mapping = find_mapping(scope, values[MAPPING]),
        .name = find_text(scope, PF_FUNCTION_NAMES, values[NAME]),
        .file = values[FILE_NAME] ? find_text(scope, PF_SOURCE_PATHS, values[FILE_NAME]) : NO_ID,
        .line = (uint32_t)values[LINE],
        .rel_pc = values[REL_PC]};
    if (!message.failed && key.mapping != NO_ID && key.name != NO_ID)
        entry->meaning = know(&scope->trace->stacks->frames, &key, sizeof key);
    return entry->meaning;
}

static uint32_t read_stack(const struct scope *scope, struct cursor message)
{
    enum { FRAMES = 2 };
    struct pf_stacks *stacks = scope->trace->stacks;
    if (!pf_expand(scope->trace, message.size) || message.size > MOST_STACK_BYTES)
        return NO_ID;
    stacks->iids.count = stacks->stack_key.count = 0;
    PROTO_EACH (field, &message) {
        if (field.number == FRAMES && !proto_append_numbers(&stacks->iids, &field, PROTO_VARINT))
            return NO_ID;
    }
    if (message.failed)
        return NO_ID;
    vector_push(&stacks->stack_key, scope->sequence_id);
    uint32_t frame = 0;
    for (size_t i = 0; i < stacks->iids.count && frame != NO_ID; i++) {
        frame = find_frame(scope, stacks->iids.items[i]);
        vector_push(&stacks->stack_key, frame);
    }
    return know(&stacks->stacks, stacks->stack_key.items, stacks->stack_key.count * sizeof frame);
}

static uint32_t find_stack(const struct scope *scope, uint64_t iid)
{
    struct pf_entry *entry = find(scope, PF_CALLSTACKS, iid);
    if (!entry || entry->meaning != NO_ID)
        return entry ? entry->meaning : NO_ID;
    uint32_t stack = read_stack(scope, pf_entry_message(entry));
    /* A frame that it lacks may yet come. */
    if (stack != NO_ID && vector_last(&scope->trace->stacks->stack_key) != NO_ID)
        entry->meaning = stack;
    return stack;
}

static uint32_t mapping_row(struct pf_trace *trace, uint32_t number)
{
    struct pf_stacks *stacks = trace->stacks;
    uint32_t *id = &stacks->mappings.row_ids.items[number];
    if (*id != NO_ID)
        return *id;
    const struct pf_mapping_key *key = pf_key_of(&stacks->mappings, number);
    struct mapping_row row = {.path = interned_text(&trace->texts, key->path),
                              .build_id = interned_text(&trace->texts, key->build_id),
                              .exact_offset = key->exact_offset,
                              .start_offset = key->start_offset,
                              .start = key->start,
                              .end = key->end,
                              .load_bias = key->load_bias,
                              .file_size = NO_NUMBER,
                              .file_mtime_ns = NO_NUMBER};
    pf_expand(trace, strlen(row.path) + strlen(row.build_id));
    map_insert(&stacks->binaries, map_pair(key->path, key->build_id), NULL);
    return *id = catalog_add_mapping(trace->catalog, row);
}

static uint32_t frame_row(struct pf_trace *trace, uint32_t number)
{
    struct pf_stacks *stacks = trace->stacks;
    uint32_t *id = &stacks->frames.row_ids.items[number];
    if (*id != NO_ID)
        return *id;
    const struct pf_frame_key *key = pf_key_of(&stacks->frames, number);
    const char *name = pf_text_of(trace, key->name), *file = pf_text_of(trace, key->file);
    if (!pf_expand(trace, strlen(name) + (file ? strlen(file) : 0)))
        return NO_ID;
    struct frame_row row = {.mapping_id = mapping_row(trace, key->mapping),
                            .rel_pc = key->rel_pc,
                            .name = *name ? name : NULL};
    if (name_is_mangled(name))
        row.demangled_name = demangle_name(&catalog_batch(trace->catalog)->arena, name);
    *id = catalog_add_frame(trace->catalog, row);
    vector_push(&stacks->frame_rows, {*id, number, NO_ID});
    if (file) {
        struct symbol_row symbol = {row.demangled_name ? row.demangled_name : name, file,
                                    key->line};
        struct naming_row naming = {.frame_id = *id, .symbols = &symbol, .symbol_count = 1};
        batch_add_naming(catalog_batch(trace->catalog), naming);
    }
    return *id;
}

/* A sequence has roots of its own, and so shares no callsite with another. */
static uint32_t root_callsite(struct pf_trace *trace, uint32_t sequence_id, uint32_t frame_id)
{
    bool added;
    union map_value *id =
        map_insert(&trace->stacks->roots, map_pair(sequence_id, frame_id), &added);
    if (added)
        id->number = catalog_add_callsite(trace->catalog, NO_ID, frame_id, 0);
    return (uint32_t)id->number;
}

uint32_t pf_stack_callsite(struct pf_trace *trace, uint32_t stack)
{
    struct pf_known *stacks = &trace->stacks->stacks;
    if (stack == NO_ID)
        return NO_ID;
    if (stacks->row_ids.items[stack] != NO_ID)
        return stacks->row_ids.items[stack];
    const uint32_t *key = pf_key_of(stacks, stack), *frames = key + 1;
    size_t count = stacks->keys.keys.items[stack].size / sizeof *key - 1;
    uint32_t id = NO_ID;
    for (uint32_t depth = 0; depth < count; depth++) {
        uint32_t frame_id = frames[depth] == NO_ID ? NO_ID : frame_row(trace, frames[depth]);
        if (frame_id == NO_ID)
            return NO_ID;
        id = depth ? catalog_callsite(trace->catalog, id, frame_id, depth)
                   : root_callsite(trace, key[0], frame_id);
    }
    return stacks->row_ids.items[stack] = id;
}

uint32_t pf_stack(struct pf_trace *trace, struct pf_sequence *sequence, uint64_t iid)
{
    return find_stack(&(struct scope){trace, sequence->id, NULL, sequence->interned}, iid);
}

uint32_t pf_inline_stack(struct pf_trace *trace, struct pf_sequence *sequence,
                         struct cursor message)
{
    return read_stack(&(struct scope){trace, sequence->id, NULL, sequence->interned}, message);
}

static struct scope scope_of(struct pf_trace *trace, const struct pf_packet *packet)
{
    struct pf_interned *tables = pf_sequence(trace, packet->sequence_id)->profile_tables;
    return (struct scope){trace, packet->sequence_id, tables, packet->interned};
}

uint32_t pf_callsite(struct pf_trace *trace, const struct pf_packet *packet, uint64_t iid)
{
    struct scope scope = scope_of(trace, packet);
    return pf_stack_callsite(trace, find_stack(&scope, iid));
}

static void add_rows(const struct scope *scope, enum pf_table table, uint64_t iid)
{
    uint32_t number;
    if (table == PF_MAPPINGS && (number = find_mapping(scope, iid)) != NO_ID)
        mapping_row(scope->trace, number);
    else if (table == PF_FRAMES && (number = find_frame(scope, iid)) != NO_ID)
        frame_row(scope->trace, number);
    else if (table == PF_CALLSTACKS)
        pf_stack_callsite(scope->trace, find_stack(scope, iid));
}

void pf_add_profile_tables(struct pf_trace *trace, const struct pf_packet *packet)
{
    /* Each refers to those before it. */
    static const struct {
        uint32_t field;
        enum pf_table table;
    } parts[] = {{1, PF_FUNCTION_NAMES}, {4, PF_MAPPINGS}, {2, PF_FRAMES}, {3, PF_CALLSTACKS}};
    struct pf_interned **tables = &pf_sequence(trace, packet->sequence_id)->profile_tables;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        struct cursor message = cursor_over(packet->payload.bytes, packet->payload.size);
        PROTO_EACH (field, &message) {
            if (field.number != parts[i].field)
                continue;
            uint64_t iid = pf_intern(tables, parts[i].table, proto_message(&field));
            struct scope scope = scope_of(trace, packet);
            add_rows(&scope, parts[i].table, iid);
        }
    }
}

void pf_forget_profile_tables(struct pf_trace *trace, const struct pf_packet *packet)
{
    struct pf_sequence *sequence = pf_sequence(trace, packet->sequence_id);
    pf_interned_free(TAKE(sequence->profile_tables));
}

bool pf_frame_at(struct pf_trace *trace, size_t index, struct pf_frame *frame)
{
    const struct pf_stacks *stacks = trace->stacks;
    if (index >= stacks->frame_rows.count)
        return false;
    const struct pf_frame_row *row = &stacks->frame_rows.items[index];
    const struct pf_frame_key *key = pf_key_of(&stacks->frames, row->number);
    const struct pf_mapping_key *mapping = pf_key_of(&stacks->mappings, key->mapping);
    *frame =
        (struct pf_frame){row->id, pf_text_of(trace, key->name), pf_text_of(trace, mapping->path)};
    return true;
}
