/* The options of the views, from a command line or from a request to the viewer's server. */
#pragma once

#include "cli/arguments.h"
#include "cli/print/printer.h"
#include "server/site.h"

extern const struct option_spec view_options[];
extern const char *const top_keys[], *const top_orders[]; /* of --by and --sort; NULL ends them */

/* Reads those, the filter's and the format's, and refuses what the view does not heed. */
MUST_CHECK struct error *read_report_options(const struct arguments *arguments,
                                             const struct analysis *view, struct request *request,
                                             enum print_format *format);
MUST_CHECK options_reader read_request_parameters;

MUST_CHECK struct error *read_source_maps(const struct arguments *arguments, string_list *maps);
