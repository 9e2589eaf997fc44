/* The page with its answers inside, which needs no server. */
#pragma once

#include "server/site.h"
#include "server/web_page.h"

struct saved_page {
    size_t size;
    char *left_out; /* what did not fit, in words, or NULL; the caller frees it */
};

/* The routes take turns with their wishes, until the page would have more than `most_bytes`. */
MUST_CHECK struct error *saved_page_write(const struct site *site, const struct web_page *page,
                                          size_t most_bytes, FILE *out, struct saved_page *saved);
