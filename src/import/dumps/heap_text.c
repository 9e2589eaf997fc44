#include "import/dumps/heap_text.h"

#include "base/text.h"
#include "import/dumps/stacks.h"
#include "import/dumps/words.h"

#include <math.h>

#define JEMALLOC_HEADER "heap_v2/"
#define GPERFTOOLS_HEADER "heap profile:"

bool heap_text_is_jemallocs(const char *start, size_t size)
{
    (void)size;
    return starts_with(after_comments(start), JEMALLOC_HEADER);
}

bool heap_text_is_gperftools(const char *start, size_t size)
{
    (void)size;
    return starts_with(after_comments(start), GPERFTOOLS_HEADER);
}

bool heap_counts_take(const char **at, struct heap_counts *counts)
{
    static const struct {
        const char *before;
        enum heap_snapshot_value value;
    } parts[] = {{"", HEAP_INUSE_OBJECTS},
                 {":", HEAP_INUSE_SPACE},
                 {"[", HEAP_ALLOC_OBJECTS},
                 {":", HEAP_ALLOC_SPACE}};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (!take_word(at, parts[i].before) || !take_number(at, 10, &counts->of[parts[i].value]))
            return false;
    }
    return take_word(at, "]");
}

/* A block of S bytes is sampled with the chance 1 - exp(-S / interval). */
long double heap_counts_estimate(const struct heap_counts *counts, int value, uint64_t interval)
{
    bool is_alloc = value < HEAP_INUSE_OBJECTS;
    long double blocks = counts->of[is_alloc ? HEAP_ALLOC_OBJECTS : HEAP_INUSE_OBJECTS];
    long double bytes = counts->of[is_alloc ? HEAP_ALLOC_SPACE : HEAP_INUSE_SPACE];
    if (interval == 0 || blocks == 0 || bytes == 0)
        return counts->of[value];
    return counts->of[value] / -expm1l(-bytes / blocks / interval);
}

/* Before the first stack these are totals, and a thread's may end in its name. */
static bool read_counts(struct heap_text *dump, const char *at)
{
    struct heap_share share = {0};
    bool is_of_all = take_word(&at, "*");
    if ((!is_of_all && !take_number(&at, 10, &share.thread)) || !take_word(&at, ":") ||
        !heap_counts_take(&at, &share.counts))
        return false;
    if (dump->stacks.count == 0) {
        if (!is_of_all && *after_blanks(at))
            map_insert(&dump->thread_names, share.thread, NULL)->pointer =
                arena_strdup(&dump->arena, after_blanks(at));
        return true;
    }
    struct heap_stack *stack = &vector_last(&dump->stacks);
    if (is_of_all == stack->is_counted)
        return false;
    if (is_of_all) {
        stack->counts = share.counts;
        stack->is_counted = true;
    } else {
        vector_push(&dump->shares, share);
        stack->share_count++;
    }
    return true;
}

/* A stack that is malformed keeps its weight, with the frames before the fault. */
static bool read_stack(struct heap_text *dump, const char *at)
{
    struct heap_stack stack = {.first_address = dump->addresses.count,
                               .first_share = dump->shares.count};
    bool is_whole = true;
    while (*after_blanks(at) && stack.address_count <= FRAMES_MOST_DEPTH) {
        uint64_t address;
        is_whole = take_number(&at, 16, &address);
        if (!is_whole)
            break;
        vector_push(&dump->addresses, address);
        stack.address_count++;
    }
    if (dump->stacks.count > 0 && !vector_last(&dump->stacks).is_counted) {
        dump->stacks.count--;
        is_whole = false;
    }
    vector_push(&dump->stacks, stack);
    return is_whole;
}

/* "1: 16 [2: 32] @ 0x1 0x2" */
static bool read_counted_stack(struct heap_text *dump, const char *at)
{
    struct heap_counts counts;
    if (!heap_counts_take(&at, &counts) || !take_word(&at, "@"))
        return false;
    bool is_whole = read_stack(dump, at);
    vector_last(&dump->stacks).counts = counts;
    vector_last(&dump->stacks).is_counted = true;
    return is_whole;
}

/* The totals, and after "@" the kind of dump. */
static bool read_gperftools_header(struct heap_text *dump, const char *at)
{
    struct heap_counts totals;
    if (!heap_counts_take(&at, &totals) || !take_word(&at, "@"))
        return false;
    if (take_word(&at, "heapprofile"))
        return true;
    dump->repeats_inuse = totals.of[HEAP_ALLOC_SPACE] == totals.of[HEAP_INUSE_SPACE];
    if (take_word(&at, "heap_v2/") || take_word(&at, "heapz_v2/"))
        return take_number(&at, 10, &dump->interval);
    return take_word(&at, "growth");
}

static bool read_line(struct heap_text *dump, const char *at)
{
    if (is_blank_or_comment(at))
        return true;
    if (take_word(&at, "@"))
        return read_stack(dump, at);
    if (take_word(&at, "t"))
        return read_counts(dump, at);
    if (take_word(&at, JEMALLOC_HEADER))
        return take_number(&at, 10, &dump->interval);
    return read_counted_stack(dump, at);
}

static struct error *check_limits(const struct input *input, const struct heap_text *dump,
                                  size_t line)
{
    if (dump->stacks.count > 0 && vector_last(&dump->stacks).address_count > FRAMES_MOST_DEPTH)
        return error_new("%s: the stack at line %zu is over the limit of %d frames", input->name,
                         line, FRAMES_MOST_DEPTH);
    size_t held = dump->addresses.count * sizeof *dump->addresses.items +
                  dump->stacks.count * sizeof *dump->stacks.items +
                  dump->shares.count * sizeof *dump->shares.items + dump->arena.total;
    if (held >> 20 >= DUMP_MOST_MIB)
        return error_new("%s is over the limit of %d MiB of stacks at line %zu", input->name,
                         DUMP_MOST_MIB, line);
    return NULL;
}

struct error *heap_text_read(struct import_job *job, struct heap_text *dump)
{
    struct input_line line;
    for (size_t number = 1; input_read_line(job->input, &line); number++) {
        AUTO_FREE char *text = line_copy(&line);
        const char *at = text;
        if (take_word(&at, "MAPPED_LIBRARIES:"))
            return dump_maps_read(job, number, &dump->maps);
        if (take_word(&at, GPERFTOOLS_HEADER)) {
            if (!read_gperftools_header(dump, at))
                return error_new("%s: line %zu is no header of a known kind of heap profile",
                                 job->input->name, number);
        } else if (!read_line(dump, at)) {
            import_skip(job, "line %zu, which is malformed or out of place", number);
        }
        TRY(check_limits(job->input, dump, number));
    }
    job->is_cut_short = true;
    return NULL;
}

void heap_text_free(struct heap_text *dump)
{
    vector_free(&dump->stacks);
    vector_free(&dump->addresses);
    vector_free(&dump->shares);
    dump_maps_free(&dump->maps);
    map_free(&dump->thread_names);
    arena_free(&dump->arena);
}
