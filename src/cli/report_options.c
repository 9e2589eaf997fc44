#include "cli/report_options.h"

#include "cli/shared_options.h"
#include "cli/words.h"

const char *const top_keys[] = {"function", "line", "file", "library", "thread", "process", NULL};
const char *const top_orders[] = {"self", "total", "name", NULL};
static const char *const all_orders[] = {"self", "total", "name", "host", NULL};
static const char *const syntaxes[] = {"att", "intel", NULL};

static void add_new_words(word_list *list, const char *const *words)
{
    for (; *words; words++) {
        bool is_new = true;
        VECTOR_EACH (known, list)
            is_new &= strcmp(*known, *words) != 0;
        if (is_new)
            vector_push(list, *words);
    }
}

/* Those of all views. */
static bool describe_key(unsigned index, struct choice *choice)
{
    AUTO_VECTOR word_list keys = {0};
    add_new_words(&keys, top_keys);
    for (const struct analysis *const *view = analyses; *view; view++)
        add_new_words(&keys, (*view)->keys);
    *choice = (struct choice){.name = index < keys.count ? keys.items[index] : NULL};
    return choice->name;
}

const struct option_spec view_options[] = {
    {.name = "by",
     .value = "KEY,...",
     .choices = describe_key,
     .heading = "Options of some views",
     .help = "top, summary: function (the default), line, file, library, thread or process; waits: "
             "thread or process; calls: file, thread or process; others: any of the view's keys"},
    {.name = "sort",
     .value = "KEY",
     .words = all_orders,
     .help = "top, summary: self (the default), total or name; operators: those or host"},
    LIMIT_OPTION("at most N rows"),
    {.name = "objects", .help = "retained: the objects that retain most, not the classes"},
    {.name = "bottom-up", .help = "tree: start at the sampled functions and show their callers"},
    {.name = "threshold",
     .value = "PERCENT",
     .help = "tree: leave out calls with a smaller share (default: 0.5); waits, slow: stacks "
             "(default: 1)"},
    {.name = "depth",
     .value = "N",
     .help = "tree: at most N levels; 0 is all (default: all, or 64 from the bottom up)"},
    {.name = "context", .value = "N", .help = "source: lines around each sampled one (default: 5)"},
    {.name = "source-map",
     .touches_files = true,
     .value = "OLD=NEW",
     .help = "source: files that were in the folder OLD are now in NEW",
     .repeats = true},
    {.name = "search",
     .touches_files = true,
     .value = "FOLDER",
     .help = "asm: also look here for the recorded binaries",
     .repeats = true},
    {.name = "syntax",
     .value = "NAME",
     .words = syntaxes,
     .help = "asm: att (the default) or intel, for x86-64"},
    {.name = "rank", .value = "N,...", .help = "only these ranks", .repeats = true},
    {.name = "device", .value = "N,...", .help = "only these devices", .repeats = true},
    {.name = "step", .value = "N,...", .help = "only these steps", .repeats = true},
    {.name = "gaps", .help = "idle: the longest gaps, not their sums"},
    {.name = "in-order", .help = "critical-path: each segment in turn, not their sums"},
    {.name = "faster",
     .value = "KIND[=WHICH]",
     .help = "what-if: kernel, operator, copy, communication or host, each with a pattern if you "
             "like; rank=N; or cure=N",
     .repeats = true},
    {.name = "speedups",
     .value = "PERCENT,...",
     .help = "what-if: how much of their time goes (default: 25,50,100)",
     .repeats = true},
    {.name = "save",
     .touches_files = true,
     .help = "what-if: also write the results to the profile's causal_prediction"},
    {0},
};

static struct error *read_choices(const struct arguments *arguments, const struct analysis *view,
                                  struct request *request)
{
    int by = TOP_BY_FUNCTION, sort = TOP_SORT_SELF, syntax = ASM_SYNTAX_ATT;
    bool has_own_keys = view->keys[0];
    const char *keys = option_text(arguments, "by", NULL);
    const char *order = option_text(arguments, "sort", NULL);
    if (keys && has_own_keys)
        TRY(find_words("by", view->keys, keys, &request->devices.by));
    else if (keys)
        TRY(find_word("by", top_keys, keys, &by));
    if (order)
        TRY(find_word("sort", has_own_keys ? all_orders : top_orders, order, &sort));
    TRY(option_choice(arguments, "syntax", &syntax));
    request->by = by;
    request->sort = sort;
    request->syntax = syntax;
    return NULL;
}

static struct error *read_request(const struct arguments *arguments, const struct analysis *view,
                                  struct request *request)
{
    for (const struct option_spec *spec = view_options; spec->name; spec++) {
        if (option_given(arguments, spec->name) && !analysis_heeds(view, spec->name))
            return error_usage("--%s does not apply to the view '%s'", spec->name, view->name);
    }
    if (view->takes_no_filter)
        TRY(refuse_filter(arguments, view->name));
    TRY(read_filter(arguments, &request->filter));
    TRY(read_choices(arguments, view, request));
    TRY(option_integer(arguments, "limit", 0, INT32_MAX, &request->limit));
    TRY(option_integer(arguments, "depth", 0, INT32_MAX, &request->depth));
    TRY(option_integer(arguments, "context", 0, INT32_MAX, &request->context));
    TRY(read_numbers(arguments, "rank", INT32_MAX, &request->devices.ranks));
    TRY(read_numbers(arguments, "device", INT32_MAX, &request->devices.devices));
    TRY(read_numbers(arguments, "step", INT64_MAX, &request->devices.steps));
    TRY(read_numbers(arguments, "speedups", 100, &request->speedups));
    read_list(arguments, "faster", &request->faster);
    request->in_order = option_given(arguments, "in-order");
    request->lists_gaps = option_given(arguments, "gaps");
    TRY(option_percent(arguments, "threshold", &request->threshold_percent));
    request->by_object = option_given(arguments, "objects");
    request->bottom_up = option_given(arguments, "bottom-up");
    read_list(arguments, "search", &request->binary_folders);
    return read_source_maps(arguments, &request->source_maps);
}

struct error *read_report_options(const struct arguments *arguments, const struct analysis *view,
                                  struct request *request, enum print_format *format)
{
    TRY(read_format(arguments, format));
    request->wants_data = *format != PRINT_TEXT;
    if (request->wants_data)
        request->limit = 0;
    return read_request(arguments, view, request);
}

struct error *read_source_maps(const struct arguments *arguments, string_list *maps)
{
    read_list(arguments, "source-map", maps);
    VECTOR_EACH (map, maps) {
        if (!strchr(*map, '='))
            return error_usage("--source-map takes OLD=NEW, not '%s'", *map);
    }
    return NULL;
}

static struct error *add_parameter(const struct parameter *parameter, const struct analysis *view,
                                   struct arguments *arguments)
{
    const struct option_spec *spec = option_in_table(filter_options, parameter->name);
    if (!spec && view)
        spec = option_in_table(view_options, parameter->name);
    if (!spec)
        return error_usage("unknown parameter '%s'", parameter->name);
    if (spec->touches_files)
        return error_usage("--%s is for the command line only", spec->name);
    bool is_off = strcmp(parameter->value, "0") == 0 || strcmp(parameter->value, "false") == 0;
    if (spec->value || !is_off)
        vector_push(&arguments->options, {spec, spec->value ? parameter->value : NULL});
    return NULL;
}

struct error *read_request_parameters(const parameter_list *parameters, const struct analysis *view,
                                      struct request *request)
{
    AUTO(arguments_free) struct arguments arguments = {0};
    VECTOR_EACH (parameter, parameters)
        TRY(add_parameter(parameter, view, &arguments));
    return view ? read_request(&arguments, view, request)
                : read_filter(&arguments, &request->filter);
}
