/* Compares the slowest rank with one that waited for it. */
#include "analysis/devices/lateness.h"
#include "base/utf8.h"

#include "analysis/resources.h"

#include <inttypes.h>
#include <math.h>

/* A cause explains at least this share of the loss. */
#define LEAST_EXPLAINED 0.4
/* Below this ratio of their counts, two ranks run the same kernels. */
#define LEAST_MORE_KERNELS 1.02

enum { LONGEST_NAME = 80 };
enum side { SLOW, PEER, SIDES };
enum cause { KERNELS, COPIES, HOST, CAUSES };

struct pair {
    double of[SIDES];
};

struct comparison {
    struct pair ns, count;
    struct interner names;
    VECTOR(struct pair) ns_by_name;
};

struct comparisons {
    struct comparison of[CAUSES];
};

static void comparisons_free(struct comparisons *all)
{
    for (size_t i = 0; i < CAUSES; i++) {
        interner_free(&all->of[i].names);
        vector_free(&all->of[i].ns_by_name);
    }
}

static double excess(struct pair pair)
{
    return pair.of[SLOW] - pair.of[PEER];
}

struct inquiry {
    sqlite3 *db;
    const struct roster *roster;
    uint32_t devices[SIDES];
    struct map steps; /* in which both met others */
    int64_t first_step;
};

static void inquiry_free(struct inquiry *inquiry)
{
    map_free(&inquiry->steps);
}

static bool is_shared(const struct inquiry *inquiry, int64_t step)
{
    const union map_value *sides = map_find(&inquiry->steps, (uint64_t)step);
    return sides && sides->number == SIDES;
}

static void find_steps(const struct lateness *lateness, struct inquiry *inquiry)
{
    inquiry->first_step = INT64_MAX;
    VECTOR_EACH (step, &lateness->steps) {
        if (step->member != inquiry->devices[SLOW] && step->member != inquiry->devices[PEER])
            continue;
        map_insert(&inquiry->steps, (uint64_t)step->step, NULL)->number++;
        if (step->step != NO_NUMBER && is_shared(inquiry, step->step))
            inquiry->first_step = LEAST(inquiry->first_step, step->step);
    }
}

/* With `gives_times`, a row has a time in place of its step. */
static struct error *compare(const struct inquiry *inquiry, const char *query, bool gives_times,
                             struct comparisons *all)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error = NULL;
    TRY(sql_prepare(inquiry->db, query, &row));
    for (enum side side = SLOW; side < SIDES && !error; side++) {
        uint32_t source = inquiry->roster->devices.items[inquiry->devices[side]].source;
        sqlite3_bind_int64(row, 1, inquiry->devices[side]);
        while (sql_next_row(row, &error)) {
            const char *name = sql_column_text(row, 2);
            int64_t step = sql_column_number(row, 1);
            if (gives_times)
                step = roster_step_at(&inquiry->roster->sources.items[source], step);
            if (!name || !is_shared(inquiry, step))
                continue;
            struct comparison *one = &all->of[sqlite3_column_int(row, 0)];
            /* Python names a built-in method with its object's address, which no two ranks share.
             */
            const char *address = strstr(name, " at 0x");
            size_t size = address ? (size_t)(address - name) : strlen(name);
            uint32_t place = intern_bytes(&one->names, name, size, NULL);
            vector_resize(&one->ns_by_name, one->names.keys.count);
            one->ns_by_name.items[place].of[side] += sqlite3_column_double(row, 3);
            one->ns.of[side] += sqlite3_column_double(row, 3);
            one->count.of[side] += sqlite3_column_double(row, 4);
        }
    }
    return error;
}

/* The name with the largest excess, for the caller to free. */
static char *worst_name(const struct comparison *one, double *most)
{
    const char *name = "";
    *most = 0;
    for (uint32_t i = 0; i < one->ns_by_name.count; i++) {
        if (excess(one->ns_by_name.items[i]) > *most) {
            *most = excess(one->ns_by_name.items[i]);
            name = interned_text(&one->names, i);
        }
    }
    int length = (int)utf8_fitting_size(name, LONGEST_NAME);
    return mem_printf("%.*s%s", length, name, name[length] ? "..." : "");
}

static char *blame_device(const struct comparison *one, const char *what, const char *peer)
{
    double most;
    AUTO_FREE char *name = worst_name(one, &most);
    if (one->count.of[SLOW] > LEAST_MORE_KERNELS * one->count.of[PEER])
        return mem_printf("it has more work than %s: %s %s against %s, and %s more in %s", peer,
                          format_count(llround(one->count.of[SLOW])).text, what,
                          format_count(llround(one->count.of[PEER])).text,
                          format_duration(most).text, name);
    return mem_printf("its %s take %.2f times as long as those of %s; %s takes %s more", what,
                      one->ns.of[SLOW] / one->ns.of[PEER], peer, name, format_duration(most).text);
}

/* How much later than the peer the slowest began the first step, or else its trace. */
static struct error *measure_start(const struct inquiry *inquiry, double *late_ns)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    bool has_row;
    TRY(sql_prepare(inquiry->db, analysis_lateness_start_sql, &row));
    sqlite3_bind_int64(row, 1, inquiry->devices[SLOW]);
    sqlite3_bind_int64(row, 2, inquiry->devices[PEER]);
    sqlite3_bind_int64(row, 3, inquiry->first_step);
    TRY(sql_step(row, &has_row));
    *late_ns = has_row ? sqlite3_column_double(row, 0) : 0;
    return NULL;
}

static struct error *blame_host(const struct inquiry *inquiry, double late, double enough,
                                const char *peer, char **why)
{
    AUTO(comparisons_free) struct comparisons all = {0};
    double most, late_start;
    TRY(compare(inquiry, analysis_lateness_host_sql, true, &all));
    TRY(measure_start(inquiry, &late_start));
    AUTO_FREE char *name = worst_name(&all.of[HOST], &most);
    if (late_start >= enough && late_start > fmin(most, late / 2))
        *why = mem_printf("it begins %s later than %s, for a reason that lies before these steps",
                          format_duration(late_start).text, peer);
    else if (most >= enough)
        *why = mem_printf("its device waits for the host, where %s takes %s more than on %s", name,
                          format_duration(most).text, peer);
    else if (excess(all.of[HOST].ns) >= enough)
        *why = mem_printf("its device waits for the host, whose calls take %s more than on %s, "
                          "and no single one stands out",
                          format_duration(excess(all.of[HOST].ns)).text, peer);
    else
        *why = mem_printf("its device stands idle, and no traced call takes much longer than on "
                          "%s; tare report idle shows the gaps",
                          peer);
    return NULL;
}

/* The peer spins while it waits, but in other functions, so those with an excess are the work. */
static struct error *blame_computing(struct inquiry *inquiry, double longer_ns, const char *peer,
                                     char **why)
{
    AUTO(comparisons_free) struct comparisons all = {0};
    map_insert(&inquiry->steps, (uint64_t)NO_NUMBER, NULL)->number = SIDES;
    TRY(compare(inquiry, analysis_lateness_samples_sql, false, &all));
    double most;
    AUTO_FREE char *name = worst_name(&all.of[HOST], &most);
    AUTO_FREE char *detail =
        most > 0 && most >= LEAST_EXPLAINED * longer_ns
            ? mem_printf("%s takes %s more CPU time", name, format_duration(most).text)
            : mem_strdup("no one function's CPU time explains it; tare diff compares their "
                         "profiles, and --off-cpu records what they wait for");
    *why = mem_printf("it spends %s more than %s outside communication; %s",
                      format_duration(longer_ns).text, peer, detail);
    return NULL;
}

static bool is_host(const struct job_parts *parts, uint32_t device)
{
    const struct part *part = parts->all.items, *last = &vector_last(&parts->all);
    while (part < last && part->device != device)
        part++;
    return part->is_hosts;
}

struct error *lateness_explain(sqlite3 *db, const struct job_parts *parts,
                               const struct lateness *lateness, char **why)
{
    *why = NULL;
    if (lateness->slow.count == 0 || lateness->peer == NO_ID)
        return NULL;
    uint32_t slowest = lateness->slow.items[0];
    if (slowest >= parts->roster->devices.count) {
        *why = mem_strdup("unknown without its trace; the others recorded their waits for it");
        return NULL;
    }
    AUTO(inquiry_free)
    struct inquiry inquiry = {
        .db = db, .roster = parts->roster, .devices = {slowest, lateness->peer}};
    AUTO(comparisons_free) struct comparisons all = {0};
    find_steps(lateness, &inquiry);
    TRY(compare(&inquiry, analysis_lateness_work_sql, false, &all));
    AUTO_FREE char *peer = place_text(job_parts_member_place(parts, lateness->peer));
    double late = lateness->members.items[slowest].late_ns;
    double longer_ns = lateness->members.items[lateness->peer].exposed_ns -
                       lateness->members.items[slowest].exposed_ns;
    if (is_host(parts, slowest))
        return longer_ns > 0 ? blame_computing(&inquiry, longer_ns, peer, why) : NULL;
    double enough = LEAST_EXPLAINED * fmax(lateness->lost_ns, late / 2);
    enum cause cause = excess(all.of[COPIES].ns) > excess(all.of[KERNELS].ns) ? COPIES : KERNELS;
    if (excess(all.of[cause].ns) < enough)
        return blame_host(&inquiry, late, enough, peer, why);
    *why = blame_device(&all.of[cause], cause == COPIES ? "copies" : "kernels", peer);
    return NULL;
}
