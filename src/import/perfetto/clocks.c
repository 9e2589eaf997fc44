#include "import/perfetto/clocks.h"

enum {
    FIRST_SEQUENCE_CLOCK = 64,
    LAST_SEQUENCE_CLOCK = 127,
    MOST_CLOCKS_IN_SNAPSHOT = 32,
    MOST_SEARCH_STEPS = 4096,
    MOST_HOPS = 8,
    MOST_BYTES = 64 << 20,
    LINK_BYTES = 256,
};

/* From `since` on, one clock is `offset` behind another. */
struct offset {
    int64_t since, offset;
};

struct link {
    struct clock *to;
    VECTOR(struct offset) offsets; /* in order of `since` */
};

struct clock {
    uint32_t number;
    uint64_t unit_ns;
    bool is_incremental;
    int64_t last_ns;
    VECTOR(struct link *) links;

    /* The shortest way to the trace's clock, as of `path_version`. */
    struct link *path[MOST_HOPS];
    size_t hops;
    uint64_t path_version, search_number;
};

struct pf_clocks {
    struct map by_key, links;
    struct clock *primary;
    bool is_primary_used;
    uint64_t version, searches;
    size_t bytes;
};

static uint64_t key_of(uint32_t sequence_id, uint32_t clock_id)
{
    bool is_scoped = clock_id >= FIRST_SEQUENCE_CLOCK && clock_id <= LAST_SEQUENCE_CLOCK;
    return map_pair(is_scoped ? sequence_id : 0, clock_id);
}

static struct clock *clock_for(struct pf_clocks *clocks, uint64_t key)
{
    union map_value *clock = map_insert(&clocks->by_key, key, NULL);
    if (!clock->pointer) {
        struct clock *added = clock->pointer = NEW(struct clock);
        *added = (struct clock){.number = (uint32_t)clocks->by_key.count, .unit_ns = 1};
        clocks->bytes += sizeof *added;
    }
    return clock->pointer;
}

struct pf_clocks *pf_clocks_new(void)
{
    struct pf_clocks *clocks = NEW(struct pf_clocks);
    clocks->primary = clock_for(clocks, PF_BOOTTIME);
    clocks->version = 1;
    return clocks;
}

void pf_clocks_free(struct pf_clocks *clocks)
{
    MAP_EACH (entry, &clocks->links) {
        struct link *link = entry->value.pointer;
        vector_free(&link->offsets);
        free(link);
    }
    MAP_EACH (entry, &clocks->by_key) {
        struct clock *clock = entry->value.pointer;
        vector_free(&clock->links);
        free(clock);
    }
    map_free(&clocks->links);
    map_free(&clocks->by_key);
    free(clocks);
}

static struct link *link_between(const struct pf_clocks *clocks, const struct clock *from,
                                 const struct clock *to)
{
    return map_pointer(&clocks->links, map_pair(from->number, to->number));
}

static void add_offset(struct pf_clocks *clocks, struct clock *from, struct clock *to)
{
    struct link *link = link_between(clocks, from, to);
    if (!link) {
        link = NEW(struct link);
        link->to = to;
        map_insert(&clocks->links, map_pair(from->number, to->number), NULL)->pointer = link;
        vector_push(&from->links, link);
        clocks->version++;
        clocks->bytes += LINK_BYTES;
    }
    int64_t offset = (int64_t)((uint64_t)to->last_ns - (uint64_t)from->last_ns);
    size_t count = link->offsets.count;
    if (count > 0 && vector_last(&link->offsets).offset == offset)
        return;
    /* A clock that was set back forgets what lay ahead. */
    while (link->offsets.count > 0 && vector_last(&link->offsets).since > from->last_ns)
        link->offsets.count--;
    vector_push(&link->offsets, {from->last_ns, offset});
    clocks->bytes += link->offsets.count > count ? sizeof(struct offset) : 0;
}

static struct clock *read_clock(struct pf_clocks *clocks, uint32_t sequence_id,
                                struct cursor message)
{
    enum { CLOCK_ID = 1, TIMESTAMP = 2, IS_INCREMENTAL = 3, UNIT_NS = 4, FIELDS };
    struct proto_field fields[FIELDS];
    if (!proto_read_fields(message, fields, FIELDS))
        return NULL;
    struct clock *clock = clock_for(clocks, key_of(sequence_id, (uint32_t)fields[CLOCK_ID].value));
    clock->unit_ns = fields[UNIT_NS].value ? fields[UNIT_NS].value : 1;
    clock->is_incremental = fields[IS_INCREMENTAL].value;
    clock->last_ns = pf_add_scaled(0, fields[TIMESTAMP].value, clock->unit_ns);
    return clock;
}

bool pf_read_clock_snapshot(struct pf_trace *trace, uint32_t sequence_id, struct cursor snapshot)
{
    enum { CLOCKS = 1, PRIMARY_CLOCK = 2 };
    struct pf_clocks *clocks = trace->clocks;
    struct clock *read[MOST_CLOCKS_IN_SNAPSHOT];
    size_t count = 0;
    bool has_room = clocks->bytes < MOST_BYTES;
    PROTO_EACH (field, &snapshot) {
        if (field.number == CLOCKS && count < COUNT_OF(read) &&
            clocks->bytes < 2 * (size_t)MOST_BYTES) {
            read[count] = read_clock(clocks, sequence_id, proto_message(&field));
            if (!read[count++])
                return false;
        } else if (field.number == PRIMARY_CLOCK && field.value && !clocks->is_primary_used) {
            clocks->primary = clock_for(clocks, (uint32_t)field.value);
            clocks->version++;
        }
    }
    if (!has_room)
        pf_skip(trace, "there are too many clock snapshots");
    for (size_t from = 0; has_room && from < count; from++) {
        for (size_t to = 0; to < count; to++) {
            if (read[from] != read[to])
                add_offset(clocks, read[from], read[to]);
        }
    }
    return !snapshot.failed;
}

struct step {
    struct link *link;
    size_t before; /* the step that led here */
    size_t hops;
};

/* Breadth first. Without a way, `hops` stays 0. */
static void find_path(struct pf_clocks *clocks, struct clock *start)
{
    AUTO_VECTOR VECTOR(struct step) steps = {0};
    vector_push(&steps, {0});
    start->path_version = clocks->version;
    start->hops = 0;
    start->search_number = ++clocks->searches;
    size_t effort = 0;
    for (size_t at = 0; at < steps.count && steps.items[at].hops < MOST_HOPS; at++) {
        struct step step = steps.items[at];
        struct clock *clock = step.link ? step.link->to : start;
        struct link *last = link_between(clocks, clock, clocks->primary);
        if (last) {
            start->hops = step.hops + 1;
            start->path[step.hops] = last;
            for (; step.link; step = steps.items[step.before])
                start->path[step.hops - 1] = step.link;
            return;
        }
        for (size_t i = 0; i < clock->links.count && effort++ < MOST_SEARCH_STEPS; i++) {
            struct link *link = clock->links.items[i];
            if (link->to->search_number != clocks->searches)
                vector_push(&steps, {link, at, step.hops + 1});
            link->to->search_number = clocks->searches;
        }
    }
}

/* That of the last snapshot that is not later, or else of the first. */
static int64_t offset_at(const struct link *link, int64_t ns)
{
    if (vector_last(&link->offsets).since <= ns)
        return vector_last(&link->offsets).offset;
    size_t later = BISECT(i, 1, link->offsets.count, link->offsets.items[i].since <= ns);
    return link->offsets.items[later - 1].offset;
}

static bool convert(struct pf_clocks *clocks, struct clock *clock, int64_t ns, int64_t *ts)
{
    if (clock != clocks->primary) {
        if (clock->path_version != clocks->version)
            find_path(clocks, clock);
        if (clock->hops == 0)
            return false;
        for (size_t i = 0; i < clock->hops; i++)
            ns = pf_add_scaled(ns, (uint64_t)offset_at(clock->path[i], ns), 1);
    }
    clocks->is_primary_used = true;
    *ts = ns;
    return true;
}

bool pf_trace_time(struct pf_trace *trace, enum pf_clock clock_id, int64_t value, int64_t *ts)
{
    struct clock *clock = map_pointer(&trace->clocks->by_key, clock_id);
    return clock && convert(trace->clocks, clock, value, ts);
}

bool pf_packet_time(struct pf_trace *trace, uint32_t sequence_id, uint32_t clock_id, uint64_t value,
                    int64_t *ts)
{
    struct clock *clock = map_pointer(&trace->clocks->by_key, key_of(sequence_id, clock_id));
    if (!clock)
        return false;
    clock->last_ns =
        pf_add_scaled(clock->is_incremental ? clock->last_ns : 0, value, clock->unit_ns);
    return convert(trace->clocks, clock, clock->last_ns, ts);
}

void pf_write_clocks(struct pf_trace *trace)
{
    struct pf_clocks *clocks = trace->clocks;
    const struct link *link = link_between(clocks, clocks->primary, clock_for(clocks, PF_REALTIME));
    if (!link)
        return;
    struct offset first = link->offsets.items[0];
    struct clock_row row = {first.since, pf_add_scaled(first.since, (uint64_t)first.offset, 1)};
    if (pf_is_time(row.ts) && pf_is_time(row.realtime_ns))
        vector_push(&catalog_batch(trace->catalog)->clocks, row);
}
