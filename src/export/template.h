/* Fills the {{name}} places of an XML template. */
#pragma once

#include <stdio.h>

/* One of `text`, which is escaped, and `write`, which is trusted to write markup. */
struct template_field {
    const char *name; /* NULL ends a table */
    const char *text;
    void (*write)(FILE *out, const void *context);
    const void *context;
};

void template_write(FILE *out, const char *template, const struct template_field *fields);
