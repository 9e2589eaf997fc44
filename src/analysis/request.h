/* What a front end asks of a view. */
#pragma once

#include "analysis/device_choice.h"
#include "analysis/filter.h"

enum top_key {
    TOP_BY_FUNCTION,
    TOP_BY_LINE,
    TOP_BY_FILE,
    TOP_BY_LIBRARY,
    TOP_BY_THREAD,
    TOP_BY_PROCESS,
};

enum top_order {
    TOP_SORT_SELF,
    TOP_SORT_TOTAL,
    TOP_SORT_NAME,
    TOP_SORT_HOST, /* of operators */
};

enum asm_syntax {
    ASM_SYNTAX_ATT,
    ASM_SYNTAX_INTEL,
};

/* Leaves a number to the analysis. */
#define REQUEST_USUAL (-1)

struct request {
    struct filter filter;
    const char *function;
    enum top_key by;
    enum top_order sort;
    int64_t limit;   /* of rows; 0 is none */
    bool wants_data; /* the rows are for a program */
    bool bottom_up, by_object;
    double threshold_percent;
    int64_t depth;                   /* 0 is no limit */
    int64_t context;                 /* lines around those with samples */
    string_list source_maps;         /* "OLD=NEW" */
    const string_list *source_roots; /* if set, only files below these real paths are read */
    string_list binary_folders;
    enum asm_syntax syntax;
    struct device_choice devices;
    string_list faster;   /* what-if: "KIND" or "KIND=WHICH" */
    number_list speedups; /* in percent */
    bool in_order;        /* critical-path: each segment, not their sums */
    bool lists_gaps;      /* idle: the longest gaps, not the sums */
};

/* Every sample, and each analysis's usual settings. */
struct request request_new(void);
void request_free(struct request *request);

/* The most rows to show, of all or of each group; SIZE_MAX if there is no limit. */
size_t rows_to_show(const struct request *request, size_t usual);
void report_left_out(struct report *report, size_t rows);
/* Both of those: how many of `count` rows to show. */
size_t limit_rows(const struct request *request, size_t usual, size_t count, struct report *report);
