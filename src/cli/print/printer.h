/* Writes tables as aligned text, JSON or CSV. A long result can come in pages. */
#pragma once

#include "analysis/report.h"

enum print_format {
    PRINT_TEXT,
    PRINT_JSON,
    PRINT_CSV,
};

/* Start with `out` and `format`, and end with printer_finish. */
struct printer {
    FILE *out;
    enum print_format format;
    bool shows_null; /* text spells it out, where it would leave a blank */

    size_t results, rows;  /* printed so far */
    VECTOR(size_t) widths; /* of the text columns of the current result */
};

/* `continues` says that the table is a further page of the one before. */
void printer_table(struct printer *printer, const struct table *table, bool continues);
/* Closes the JSON array, which holds the rows of every result. */
void printer_finish(struct printer *printer);

/* Prints the rows with the remarks that belong to the format, and the rest on stderr. */
void printer_report(struct printer *printer, const struct report *report);
/* For output that has no room for remarks: warnings and omissions go to stderr. */
void print_remarks_aside(const struct report *report);

/* The formats' own parts. */
void print_text(struct printer *printer, const struct table *table, bool continues);
void print_json(struct printer *printer, const struct table *table);
void print_csv(struct printer *printer, const struct table *table, bool continues);

enum { NUMBER_CAPACITY = 32 };

/* An integer in full, or the shortest text that reads back as the same real. */
const char *number_text(const struct cell *cell, char text[NUMBER_CAPACITY]);
