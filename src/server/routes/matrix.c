/* matrix: who sends to whom, in a grid whose size does not grow with the ranks. */
#include "server/report_json.h"
#include "server/routes.h"

#include <math.h>

enum { SIDE = 64 };

/* A square of the whole matrix. Each cell has `block` senders and as many receivers. */
struct window {
    int64_t sender, receiver, ranks, block;
};

struct block {
    double bytes, slowest; /* 0 if no bandwidth is known */
    int64_t routes;
};

static int64_t number_at(const struct table *list, size_t row, const char *column)
{
    const struct cell *cell = table_named_cell(list, row, column);
    return cell->type == CELL_INTEGER ? cell->integer : 0;
}

static struct error *list_routes(struct call *call, struct report *report)
{
    const struct analysis *view = analysis_find("communication");
    AUTO(request_free) struct request request = request_new();
    TRY(call_read_request(call, view, &request));
    request.wants_data = true;
    request.limit = 0;
    for (unsigned key = 0; view->keys[key]; key++) {
        if (strcmp(view->keys[key], "peer") == 0)
            request.devices.by = 1U << key;
    }
    return analysis_run(view, call->snapshot, &request, report);
}

static int64_t count_ranks(const struct table *list)
{
    int64_t last = 0;
    for (size_t row = 0; row < table_rows(list); row++) {
        last = GREATEST(last, number_at(list, row, "from_rank"));
        last = GREATEST(last, number_at(list, row, "to_rank"));
    }
    return LEAST(last, (int64_t)INT32_MAX) + 1;
}

static bool is_within(int64_t rank, int64_t first, int64_t count)
{
    return rank >= first && rank - first < count;
}

static void sum_blocks(const struct table *list, struct window window, struct block *blocks)
{
    for (size_t row = 0; row < table_rows(list); row++) {
        int64_t from = number_at(list, row, "from_rank"), to = number_at(list, row, "to_rank");
        if (!is_within(from, window.sender, window.ranks) ||
            !is_within(to, window.receiver, window.ranks))
            continue;
        struct block *block = &blocks[(from - window.sender) / window.block * SIDE +
                                      (to - window.receiver) / window.block];
        double bandwidth = (double)number_at(list, row, "bandwidth");
        block->bytes += (double)number_at(list, row, "bytes");
        block->routes++;
        if (bandwidth > 0 && (block->slowest == 0 || bandwidth < block->slowest))
            block->slowest = bandwidth;
    }
}

static void add_blocks(const struct block *blocks, struct window window, struct table *table)
{
    static const struct column columns[] = {
        {.name = "from_rank"}, {.name = "to_rank"},   {.name = "routes"},
        {.name = "bytes"},     {.name = "bandwidth"},
    };
    table_add_columns(table, columns, COUNT_OF(columns));
    for (int i = 0; i < SIDE * SIDE; i++) {
        if (blocks[i].routes == 0)
            continue;
        table_integer(table, window.sender + i / SIDE * window.block);
        table_integer(table, window.receiver + i % SIDE * window.block);
        table_integer(table, blocks[i].routes);
        table_sum(table, blocks[i].bytes);
        table_sum(table, blocks[i].slowest > 0 ? blocks[i].slowest : NAN);
    }
}

static struct error *answer(struct call *call)
{
    struct window window = {0};
    TRY(call_integer(call, "sender", 0, INT32_MAX, &window.sender));
    TRY(call_integer(call, "receiver", 0, INT32_MAX, &window.receiver));
    TRY(call_integer(call, "ranks", 1, INT32_MAX, &window.ranks));
    AUTO(report_free) struct report report = {0};
    TRY(list_routes(call, &report));
    int64_t all_ranks = count_ranks(&report.table);
    window.ranks = window.ranks ? LEAST(window.ranks, all_ranks) : all_ranks;
    window.block = (window.ranks + SIDE - 1) / SIDE;

    AUTO_FREE struct block *blocks = mem_alloc((size_t)SIDE * SIDE, sizeof *blocks);
    AUTO(table_free) struct table table = {0};
    sum_blocks(&report.table, window, blocks);
    add_blocks(blocks, window, &table);
    json_put_integer(&call->json, "all_ranks", all_ranks);
    json_put_integer(&call->json, "sender", window.sender);
    json_put_integer(&call->json, "receiver", window.receiver);
    json_put_integer(&call->json, "ranks", window.ranks);
    json_put_integer(&call->json, "block", window.block);
    json_put_table(&call->json, &table);
    json_put_remarks(&call->json, &report);
    return NULL;
}

const struct route matrix_route = {
    .path = "matrix",
    .parameters = {"sender", "receiver", "ranks"},
    .takes_options = true,
    .is_kept = true,
    .answer = answer,
};
