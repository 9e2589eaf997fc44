/* One line for each distinct stack: "root;...;leaf WEIGHT". */
#include "analysis/call_tree.h"
#include "base/utf8.h"
#include "export/export.h"

typedef VECTOR(char) text_buffer;

struct folding {
    struct interner names;
    uint32_t *name_ids; /* by function */
    struct call_tree tree;
};

static void folding_free(struct folding *folding)
{
    interner_free(&folding->names);
    free(folding->name_ids);
    call_tree_free(&folding->tree);
}

/* The format has no escapes, so what would end a name or a line is replaced. */
static uint32_t intern_safe_name(struct interner *names, const char *name, const char *ending)
{
    AUTO_VECTOR text_buffer safe = {0};
    for (size_t left = strlen(name), length; left > 0; name += length, left -= length) {
        uint32_t code;
        length = utf8_decode(name, left, &code);
        if (code == UTF8_INVALID)
            vector_append(&safe, UTF8_REPLACEMENT, strlen(UTF8_REPLACEMENT));
        else if (code == ';' || unicode_is_control(code))
            vector_append(&safe, code == ';' ? ":" : "_", 1);
        else
            vector_append(&safe, name, length);
    }
    vector_append(&safe, ending, strlen(ending));
    return intern_bytes(names, safe.items, safe.count, NULL);
}

static const struct interned *name_of(const struct folding *folding, uint32_t node)
{
    return &folding->names.keys.items[folding->name_ids[folding->tree.functions.items[node]]];
}

static int compare_nodes(const void *left, const void *right, void *folding)
{
    return strcmp(name_of(folding, *(const uint32_t *)left)->bytes,
                  name_of(folding, *(const uint32_t *)right)->bytes);
}

/* As flamegraph.pl colours them. */
static const char *ending_of(const struct code *code, uint32_t function)
{
    const char *library = code_library_name(code, function);
    return strcmp(library, "[kernel]") == 0 ? "_[k]" : strcmp(library, "[jit]") == 0 ? "_[j]" : "";
}

static struct error *write_stacks(const struct export_job *job, bool has_endings)
{
    const struct callsites *callsites = &job->snapshot->callsites;
    const struct code *code = &callsites->code;
    AUTO(folding_free) struct folding folding = {0};
    folding.name_ids = mem_alloc(code->functions.count, sizeof *folding.name_ids);
    for (uint32_t i = 0; i < code->functions.count; i++)
        folding.name_ids[i] = intern_safe_name(&folding.names, code_function_name(code, i),
                                               has_endings ? ending_of(code, i) : "");
    const struct call_tree *tree = &folding.tree;
    TRY(call_tree_build(callsites, job->selection->weights, folding.name_ids, &folding.tree));

    AUTO_VECTOR text_buffer stack = {0};
    AUTO(forest_walk_free) struct forest_walk walk;
    forest_walk_start(&walk, tree->parents.items, tree->self, call_tree_count(tree), compare_nodes,
                      &folding);
    while (forest_walk_next(&walk) && !ferror_unlocked(job->out)) {
        const struct interned *name = name_of(&folding, walk.node);
        if (!walk.entering) {
            stack.count -= name->size + 1;
            continue;
        }
        vector_append(&stack, name->bytes, name->size);
        if (tree->self[walk.node]) {
            fwrite(stack.items, 1, stack.count, job->out);
            fprintf(job->out, " %s\n",
                    format_plain_weight(job->selection->metric->unit, tree->self[walk.node]).text);
        }
        vector_append(&stack, ";", 1);
    }
    return NULL;
}

static struct error *write_folded(const struct export_job *job)
{
    return write_stacks(job, false);
}

static struct error *write_annotated(const struct export_job *job)
{
    return write_stacks(job, true);
}

const struct exporter annotated_exporter = {
    .name = "folded-annotated",
    .summary = "the same, with _[k] after the kernel's functions and _[j] after generated ones",
    .write = write_annotated,
};

const struct exporter folded_exporter = {
    .name = "folded",
    .summary = "a line for each stack, as flame graph tools read them",
    .write = write_folded,
};
