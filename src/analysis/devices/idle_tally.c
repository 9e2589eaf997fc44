#include "analysis/devices/idle_tally.h"

struct tally {
    struct hosts *hosts;
    unsigned by;
    idle_totals *totals;
    struct interner keys;
    int64_t gaps;
};

static void tally_free(struct tally *tally)
{
    interner_free(&tally->keys);
}

static struct idle_reason kept_part(const struct tally *tally, struct idle_reason reason)
{
    if (tally->by & IDLE_BY_HOST)
        return reason;
    struct doing doing = {.marker = hosts_doing(tally->hosts, reason.doing).marker};
    return (struct idle_reason){
        .cause = reason.cause,
        .doing = tally->by & IDLE_BY_MARKER ? hosts_number(tally->hosts, doing) : DOING_NOTHING};
}

static struct idle_total *find_total(struct tally *tally, struct place place,
                                     struct idle_reason reason)
{
    const int64_t key[] = {place.rank,   place.device, place.step,
                           reason.cause, reason.doing, reason.awaited};
    bool is_new;
    uint32_t index = intern_bytes(&tally->keys, key, sizeof key, &is_new);
    if (is_new)
        vector_push(tally->totals, {.place = place, .reason = reason});
    return &tally->totals->items[index];
}

static void add_gap(void *context, const struct gap *gap)
{
    struct tally *tally = context;
    struct place place = place_of(tally->by, gap->device->rank, gap->device->number, gap->step);
    tally->gaps++;
    for (const struct idle_part *part = gap->parts; part < gap->parts + gap->part_count; part++) {
        struct idle_total *total = find_total(tally, place, kept_part(tally, part->reason));
        if (total->last_gap != tally->gaps) {
            total->last_gap = tally->gaps;
            total->ns_in_last_gap = 0;
            total->gaps++;
        }
        total->ns_in_last_gap += part->ns;
        total->longest = GREATEST(total->longest, total->ns_in_last_gap);
        add_time(&total->ns, part->ns);
    }
}

static int compare_totals(const void *left, const void *right)
{
    const struct idle_total *a = left, *b = right;
    int order = place_compare(&a->place, &b->place);
    order = order ? order : COMPARE(b->cause_ns, a->cause_ns);
    order = order ? order : COMPARE(a->reason.cause, b->reason.cause);
    order = order ? order : COMPARE(b->ns, a->ns);
    return order ? order : memcmp(&a->reason, &b->reason, sizeof a->reason);
}

static void sum_place(struct idle_total *first, const struct idle_total *end)
{
    int64_t of_cause[IDLE_CAUSES] = {0}, of_place = 0;
    for (const struct idle_total *total = first; total < end; total++) {
        add_time(&of_cause[total->reason.cause], total->ns);
        add_time(&of_place, total->ns);
    }
    for (struct idle_total *total = first; total < end; total++) {
        total->cause_ns = of_cause[total->reason.cause];
        total->place_ns = of_place;
    }
}

struct error *idle_tally(struct job *job, struct hosts *hosts, unsigned by, idle_totals *totals)
{
    AUTO(tally_free) struct tally tally = {.hosts = hosts, .by = by, .totals = totals};
    hosts->wants_whole_stacks = by & IDLE_BY_STACK;
    TRY(gaps_visit(job, hosts, job_needs_steps(job, by), add_gap, &tally));
    vector_sort(totals, compare_totals);
    struct idle_total *items = totals->items;
    for (size_t first = 0, end = 0; first < totals->count; first = end) {
        while (end < totals->count && place_compare(&items[first].place, &items[end].place) == 0)
            end++;
        sum_place(&items[first], &items[end]);
    }
    vector_sort(totals, compare_totals);
    return NULL;
}
