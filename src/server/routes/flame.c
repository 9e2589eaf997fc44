/* flame: the boxes of a flame graph that are wide enough to see. */
#include "analysis/diff/rows.h"
#include "analysis/flame_view/picture.h"
#include "server/flame_cache.h"
#include "server/flame_names.h"
#include "server/flame_wishes.h"
#include "server/report_json.h"
#include "server/routes.h"

#include <inttypes.h>
#include <math.h>

enum { USUAL_BOXES = 12000, MOST_BOXES = 1000 * 1000 };

static struct error *read_zoom(const char *text, struct flame_place *zoom)
{
    enum { MOST_DIGITS = 9 };
    if (!text)
        return NULL;
    size_t digits = strspn(text, "0123456789abcdef");
    const char *depth = text[digits] == '.' ? text + digits + 1 : "";
    if (digits != FLAME_KEY_DIGITS || !*depth || strlen(depth) > MOST_DIGITS ||
        depth[strspn(depth, "0123456789")])
        return error_usage("'zoom' takes the place of a box, not '%s'", text);
    *zoom = (struct flame_place){strtoull(text, NULL, 16), (uint32_t)strtoul(depth, NULL, 10)};
    return NULL;
}

static struct error *read_request(const struct call *call, struct flame_request *request)
{
    int64_t limit = USUAL_BOXES;
    TRY(call_integer(call, "boxes", 1, MOST_BOXES, &limit));
    *request = (struct flame_request){
        .direction = call_flag(call, "up") ? FLAME_UP : FLAME_DOWN,
        .function = call_text(call, "function", NULL),
        .folds_recursion = call_flag(call, "fold"),
        .limit = (size_t)limit,
    };
    return read_zoom(call_text(call, "zoom", NULL), &request->zoom);
}

/* Returns each function's index among those written, from 1. */
static uint32_t *put_functions(struct json_writer *json, const struct flame_tree *tree,
                               const struct flame_picture *picture)
{
    uint32_t *numbers = mem_alloc(tree->functions.count, sizeof *numbers), count = 0;
    json_begin_array(json, "functions");
    VECTOR_EACH (box, &picture->boxes) {
        if (numbers[box->function])
            continue;
        numbers[box->function] = ++count;
        const struct flame_function *function = &tree->functions.items[box->function];
        AUTO_FREE char *label = flame_function_label(function->name);
        AUTO_FREE char *library = flame_function_label(function->library);
        AUTO_FREE char *handle = flame_function_handle(function->name);
        json_begin_array(json, NULL);
        json_put_string(json, NULL, label);
        json_put_string(json, NULL, library);
        if (strcmp(handle, label) != 0)
            json_put_string(json, NULL, handle);
        json_end_array(json);
    }
    json_end_array(json);
    return numbers;
}

/* Most figures are whole, and those are written much faster as integers. */
static void put_figure(struct json_writer *json, double figure)
{
    if (fabs(figure) < 0x1p53 && figure == trunc(figure))
        json_put_integer(json, NULL, (int64_t)figure);
    else
        json_put_real(json, NULL, figure);
}

static void put_change(struct json_writer *json, const struct change *change)
{
    put_figure(json, change->sides[DIFF_BEFORE].value);
    put_figure(json, change->sides[DIFF_AFTER].value);
    put_figure(json, floor(change->low));
    put_figure(json, ceil(change->high));
    json_put_string(json, NULL, verdict_name(change->verdict));
}

static void put_boxes(struct json_writer *json, const struct flame_picture *picture,
                      const uint32_t *numbers)
{
    json_begin_array(json, "boxes");
    for (size_t i = 0; i < picture->boxes.count; i++) {
        const struct flame_box *box = &picture->boxes.items[i];
        char place[FLAME_KEY_DIGITS + sizeof ".4294967295"];
        snprintf(place, sizeof place, "%0*" PRIx64 ".%" PRIu32, FLAME_KEY_DIGITS, box->place.key,
                 box->place.depth);
        json_begin_array(json, NULL);
        json_put_integer(json, NULL, box->parent == ID_NONE ? -1 : (int64_t)box->parent);
        json_put_integer(json, NULL, numbers[box->function] - 1);
        json_put_string(json, NULL, place);
        put_figure(json, box->width);
        put_figure(json, box->hidden);
        if (picture->changes.count > 0) {
            put_change(json, &picture->changes.items[i]);
        } else {
            json_put_exact(json, NULL, box->self);
            json_put_exact(json, NULL, box->total);
        }
        json_end_array(json);
    }
    json_end_array(json);
}

static struct error *answer(struct call *call)
{
    struct flame_request request;
    AUTO(flame_cache_return) struct flame_loan loan = {0};
    AUTO(flame_picture_free) struct flame_picture picture = {0};
    TRY(read_request(call, &request));
    TRY(flame_cache_borrow(call, &loan));
    const struct flame_tree *tree = loan.tree;
    flame_picture_draw(tree, &request, &picture);

    struct json_writer *json = &call->json;
    json_put_string(json, "metric", tree->metric);
    json_put_string(json, "unit", tree->unit);
    if (!flame_tree_comparison(tree))
        json_put_exact(json, "total", tree->total[FLAME_ROOT].value);
    json_put_integer(json, "zoom", picture.zoom);
    AUTO_FREE uint32_t *numbers = put_functions(json, tree, &picture);
    put_boxes(json, &picture, numbers);
    json_put_remarks(json, &tree->report);
    return NULL;
}

const struct route flame_route = {
    .path = "flame",
    .parameters = {FLAME_TREE_PARAMETERS, "up", "function", "fold", "zoom", "boxes"},
    .takes_options = true,
    .answer = answer,
    .wish = flame_wish,
    .wished = "flame graphs and details of functions",
};
