#include "record/calls/account.h"

#include "base/clock.h"
#include "record/calls/names.h"
#include "record/overhead/calibration.h"
#include "record/resources.h"
#include "store/overhead.h"

#include <math.h>

enum {
    /* What a hook adds beside its readings of the clock, and the two of a lock that is free. */
    TIMED_CALL_CYCLES = 90,
    UNTIMED_CALL_CYCLES = 15,
    /* Time adds up faster than it passes in the common ledger, and in the waits of one lock. */
    MOST_THREADS = 65536,
    /* Far above any memory's speed. */
    MOST_BYTES_PER_NS = 4096,
};

/* The margin is for a ledger that is read while a call is being added. */
static bool is_believable(const struct wire_entry *entry, int64_t elapsed)
{
    const struct wire_tally *tally = &entry->tally;
    return entry->call < WIRE_CALL_COUNT && tally->calls / MOST_THREADS <= (uint64_t)elapsed &&
           tally->errors / 2 <= tally->calls &&
           tally->bytes / MOST_BYTES_PER_NS <= (uint64_t)elapsed &&
           tally->total_ns / MOST_THREADS <= (uint64_t)elapsed &&
           tally->longest_ns / MOST_THREADS <= (uint64_t)elapsed;
}

static uint64_t key_of(const struct total *total)
{
    return map_pair(total->target, total->call * CALL_KINDS + total->kind);
}

static struct total *find_total(struct call_books *books, struct call_account *account,
                                const struct wire_entry *entry)
{
    struct total wanted = {.call = (enum wire_call)entry->call,
                           .kind = CALL_LOCK,
                           .target = targets_number(books->targets, entry->target),
                           .row_id = NO_NUMBER};
    if (wanted.call != WIRE_CALL_RELEASE)
        wanted.kind = call_kind_on(wanted.call, entry->target);
    bool added;
    union map_value *index = map_insert(&account->index_by_key, key_of(&wanted), &added);
    if (added) {
        index->number = (int64_t)account->totals.count;
        vector_push(&account->totals, wanted);
    }
    return &account->totals.items[index->number];
}

static void add_tally(struct wire_tally *sum, const struct wire_tally *more)
{
    sum->calls += more->calls;
    sum->errors += more->errors;
    sum->bytes += more->bytes;
    sum->total_ns += more->total_ns;
    sum->longest_ns = GREATEST(sum->longest_ns, more->longest_ns);
}

bool call_account_settle(struct call_books *books, struct call_account *account,
                         const struct wire_entry *entry, int64_t now)
{
    if (!is_believable(entry, now - books->start + SECOND))
        return false;
    add_tally(&find_total(books, account, entry)->settled, &entry->tally);
    return true;
}

/* False if it makes no sense. */
static bool read_entry(struct call_books *books, struct call_account *account,
                       struct wire_entry entry, int64_t now)
{
    /* What a turn takes off must stay under the same target, so one that is still on its way
     * leaves its calls to the next profile. */
    if (entry.tally.calls == 0 ||
        (books->is_turning && targets_await(books->targets, entry.target)))
        return true;
    if (!is_believable(&entry, now - books->start + SECOND))
        return false;
    add_tally(&find_total(books, account, &entry)->current, &entry.tally);
    return true;
}

static int64_t read_ledger(struct call_books *books, struct call_account *account, int64_t now)
{
    const volatile struct wire_ledger *ledger = account->ledger;
    int64_t senseless = 0;
    VECTOR_EACH (total, &account->totals)
        total->current = total->settled;
    for (uint64_t call = 0; call < WIRE_CALL_COUNT; call++) {
        struct wire_entry entry = {.call = call, .tally = ledger->without_target[call]};
        senseless += !read_entry(books, account, entry, now);
    }
    for (size_t i = 0; i < WIRE_LEDGER_ENTRIES; i++)
        senseless += !read_entry(books, account, ledger->entries[i], now);
    /* After a turn, an entry that is on its way out of the ledger leaves a debt until it arrives.
     */
    VECTOR_EACH (total, &account->totals) {
        if ((int64_t)total->current.calls < 0 || (int64_t)total->current.total_ns < 0)
            total->current = total->written;
    }
    return senseless;
}

static struct value count_value(uint64_t count)
{
    return number_value((int64_t)(count & INT64_MAX));
}

static void write_total(struct call_books *books, const struct call_account *account,
                        struct total *total)
{
    const struct wire_tally *tally = &total->current;
    uint32_t target_row = targets_row(books->targets, total->target);
    if (total->row_id == NO_NUMBER)
        total->row_id = books->next_row_id++;
    if (total->call == WIRE_CALL_RELEASE)
        catalog_add_row(books->catalog, record_put_lock_hold_sql,
                        VALUES(number_value(total->row_id), id_value(account->thread_id),
                               id_value(target_row), count_value(tally->calls),
                               count_value(tally->total_ns), count_value(tally->longest_ns)));
    else
        catalog_add_row(
            books->catalog, record_put_call_total_sql,
            VALUES(number_value(total->row_id), id_value(catalog_source_id(books->catalog)),
                   id_value(account->thread_id), text_value(call_name(total->call)),
                   text_value(call_kind_name(total->kind)), id_value(target_row),
                   count_value(tally->calls), count_value(tally->errors), count_value(tally->bytes),
                   count_value(tally->total_ns), count_value(tally->longest_ns)));
    total->written = *tally;
}

/* Few calls on locks wait, and each that does has its lock as a target. */
static void count_overhead(struct call_books *books, struct call_account *account, int64_t now)
{
    double untimed_ns = UNTIMED_CALL_CYCLES * calibrated_cycle_ns();
    double timed_ns = 2 * calibrated_clock_ns() + TIMED_CALL_CYCLES * calibrated_cycle_ns();
    double overhead = (double)account->ledger->cost_ns, calls = 0;
    VECTOR_EACH (total, &account->totals) {
        bool is_untimed = total->kind == CALL_LOCK && total->target == NO_ID;
        calls += (double)total->current.calls;
        overhead += (double)total->current.calls * (is_untimed ? untimed_ns : timed_ns);
    }
    double threads = account->thread_id == CATALOG_NOBODY ? MOST_THREADS : 1;
    if (fmax(overhead, calls) / threads > (double)(now - books->start + SECOND))
        return;
    catalog_count(books->catalog, STAT_OS_CALLS, (int64_t)calls - account->counted_calls);
    overhead_charge(books->catalog, OVERHEAD_OS_CALLS,
                    (int64_t)overhead - account->counted_overhead_ns);
    account->counted_calls = (int64_t)calls;
    account->counted_overhead_ns = (int64_t)overhead;
}

int64_t call_account_write(struct call_books *books, struct call_account *account, int64_t now)
{
    int64_t senseless = read_ledger(books, account, now);
    VECTOR_EACH (total, &account->totals) {
        if (books->keeps_totals &&
            memcmp(&total->current, &total->written, sizeof total->written) != 0)
            write_total(books, account, total);
    }
    count_overhead(books, account, now);
    return senseless;
}

static void take_off_written(struct total *total)
{
    struct wire_tally *settled = &total->settled;
    settled->calls -= total->current.calls;
    settled->errors -= total->current.errors;
    settled->bytes -= total->current.bytes;
    settled->total_ns -= total->current.total_ns;
    settled->longest_ns = 0;
    total->current = total->written = (struct wire_tally){0};
    total->row_id = NO_NUMBER;
}

/* The longest cannot be taken off, so it is cleared under the agent, which only ever raises it. */
static void clear_longest(volatile struct wire_ledger *ledger)
{
    for (size_t call = 0; call < WIRE_CALL_COUNT; call++)
        ledger->without_target[call].longest_ns = 0;
    for (size_t i = 0; i < WIRE_LEDGER_ENTRIES; i++)
        ledger->entries[i].tally.longest_ns = 0;
}

void call_account_turn(struct call_account *account, const struct turn *turn)
{
    uint32_t thread_id = turn_find(&turn->threads, account->thread_id);
    account->thread_id = thread_id == NO_ID ? CATALOG_NOBODY : thread_id;
    account->counted_calls = 0;
    account->counted_overhead_ns = (int64_t)(account->ledger->cost_ns & INT64_MAX);
    clear_longest(account->ledger);
    map_free(&account->index_by_key);
    size_t kept = 0;
    VECTOR_EACH (total, &account->totals) {
        take_off_written(total);
        if (memcmp(&total->settled, &total->written, sizeof total->written) == 0)
            continue;
        map_insert(&account->index_by_key, key_of(total), NULL)->number = (int64_t)kept;
        account->totals.items[kept++] = *total;
    }
    account->totals.count = kept;
}

void call_account_free(struct call_account *account)
{
    vector_free(&account->totals);
    map_free(&account->index_by_key);
}
