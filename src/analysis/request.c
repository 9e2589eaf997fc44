#include "analysis/request.h"

#include "base/quantity.h"

struct request request_new(void)
{
    return (struct request){
        .limit = REQUEST_USUAL,
        .threshold_percent = REQUEST_USUAL,
        .depth = REQUEST_USUAL,
        .context = REQUEST_USUAL,
    };
}

void request_free(struct request *request)
{
    filter_free(&request->filter);
    vector_free(&request->source_maps);
    vector_free(&request->binary_folders);
    device_choice_free(&request->devices);
    vector_free(&request->faster);
    vector_free(&request->speedups);
}

size_t rows_to_show(const struct request *request, size_t usual)
{
    if (request->limit == REQUEST_USUAL)
        return usual;
    return request->limit > 0 ? (size_t)request->limit : SIZE_MAX;
}

void report_left_out(struct report *report, size_t rows)
{
    if (rows > 0)
        report_remark(report, REMARK_OMISSION, "%s more row%s left out; --limit 0 shows all.",
                      format_count((int64_t)rows).text, rows == 1 ? " is" : "s are");
}

size_t limit_rows(const struct request *request, size_t usual, size_t count, struct report *report)
{
    size_t shown = LEAST(count, rows_to_show(request, usual));
    report_left_out(report, count - shown);
    return shown;
}
