/* What one `tare view` shows. Nothing in it changes while requests are answered. */
#pragma once

#include "analysis/views/registry.h"
#include "server/store_pool.h"

struct parameter {
    const char *name, *value; /* the value of a bare name is "" */
};

typedef VECTOR(struct parameter) parameter_list;

/* Reads the options of `tare report VIEW`, or with a NULL view those of the filter alone. The
 * request borrows the values. */
typedef struct error *options_reader(const parameter_list *options, const struct analysis *view,
                                     struct request *request);

struct site {
    char *name;                 /* of the file, without its folder */
    struct store_pool *profile; /* NULL if a benchmark database is shown alone */
    struct store_pool *base;    /* the profile to compare with, or NULL */
    char *base_name;
    const char *benchmarks; /* the path or address of a benchmark database, or NULL */

    string_list source_maps;  /* "OLD=NEW" */
    string_list source_roots; /* real paths of the folders whose source files may be shown */
    int64_t query_time_limit_ns;
    options_reader *read_options;
};
