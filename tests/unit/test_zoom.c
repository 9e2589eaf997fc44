/* Whatever the scale and the order of the spans, summaries must agree with the spans themselves. */
#include "unit.h"

#include "derive/zoom/zoom.h"
#include "store/blank/blank.h"

enum { SPANS = 70000, ROWS = 5, QUERIES = 60, SPACING = 1000 };

static struct zoom_item spans[SPANS];

static void make_spans(sqlite3 *db, bool is_shuffled)
{
    assert_ok(sql_run(db, "BEGIN; INSERT INTO source (id, format, start_ts) VALUES (0, '', 500);"
                          "INSERT INTO lane (id, source_id, kind) VALUES (0, 0, 'slice')"));
    AUTO_FINALIZE sqlite3_stmt *insert = NULL;
    assert_ok(sql_prepare(
        db, "INSERT INTO span (id, lane_id, ts, dur, depth) VALUES (?, 0, ?, ?, ?)", &insert));
    uint64_t random = 7;
    for (int64_t id = 0; id < SPANS; id++) {
        int64_t place = is_shuffled ? (int64_t)(next_random(&random) % SPANS) : id;
        /* Bursts with pauses between them; most spans are short, and a few last very long. */
        int64_t start = (place + place / 9000 * 50000) * SPACING - 3000;
        int bits = next_random(&random) % 500 == 0 ? 27 : 9;
        int64_t length = (int64_t)(next_random(&random) % (UINT64_C(1) << bits));
        spans[id] = (struct zoom_item){start, start + length, .row = next_random(&random) % ROWS};
        const int64_t row[] = {id, start + 500, length, spans[id].row};
        for (int i = 0; i < 4; i++)
            sqlite3_bind_int64(insert, i + 1, row[i]);
        assert_ok(sql_finish(insert));
    }
    assert_ok(sql_run(db, "COMMIT"));
}

struct sums {
    int64_t count[ROWS], length[ROWS], long_ids;
};

/* The range is of whole cells, so those that start in it are the same at any scale. */
static void add(struct sums *sums, const struct zoom_item *item, int64_t from, int shift)
{
    if (item->count == 1 && item->end - item->start >= INT64_C(1) << shift)
        sums->long_ids += item->id + 1;
    if (item->start < from)
        return;
    sums->count[item->row] += item->count;
    sums->length[item->row] += item->sum;
}

static void check_range(const struct zoom *zoom, int64_t from, int64_t to, int shift, bool is_tidy)
{
    AUTO_VECTOR zoom_items items = {0};
    const struct series *series = zoom_series(zoom, series_key(SERIES_SPANS, 0, 0));
    assert_ok(zoom_gather(zoom, series, from, to, shift, &items));
    struct sums got = {0}, expected = {0};
    int64_t blocks = 0;
    VECTOR_EACH (item, &items) {
        const struct zoom_item *longest = &spans[item->id];
        assert_int_equal(item->peak, longest->end - longest->start);
        assert_true(longest->start >= item->start && longest->end <= item->end);
        assert_true(item->count == 1 || item->end - item->start < INT64_C(2) << shift);
        blocks += item->count > 1;
        add(&got, item, from, shift);
    }
    for (int64_t id = 0; id < SPANS; id++) {
        struct zoom_item span = spans[id];
        span.id = id;
        span.count = 1;
        span.sum = span.end - span.start;
        if (zoom_overlaps(span.start, span.end, from, to))
            add(&expected, &span, from, shift);
    }
    assert_memory_equal(&got, &expected, sizeof got);
    assert_true(!is_tidy || blocks <= ROWS * (((to - from) >> shift) + 1));
}

static void check_order(bool is_shuffled)
{
    AUTO_DATABASE sqlite3 *db = NULL;
    assert_ok(blank_profile_open(&db));
    make_spans(db, is_shuffled);
    AUTO(zoom_close) struct zoom zoom = {0};
    assert_ok(zoom_open(db, &zoom));
    uint64_t random = 3;
    for (int query = 0; query < QUERIES; query++) {
        int shift = query % 30;
        int64_t middle = spans[next_random(&random) % SPANS].start >> shift;
        int64_t cell = INT64_C(1) << shift;
        check_range(&zoom, (middle - 200) * cell, (middle + 312) * cell, shift, !is_shuffled);
    }
}

static void spans_in_order_of_time(void **state)
{
    (void)state;
    check_order(false);
}

static void spans_in_any_order(void **state)
{
    (void)state;
    check_order(true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spans_in_order_of_time),
        cmocka_unit_test(spans_in_any_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
