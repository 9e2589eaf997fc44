/* Turns the model into rows of the tables, with the hashes by which they are found again. Internal
 * to this folder. */
#pragma once

#include "base/map.h"
#include "bench/database/records.h"
#include "bench/identity/build.h"

/* What need not be worked out twice. All zeroes is a new one. */
struct describer {
    struct digest_cache files;
    struct row sdk;
    struct map builds; /* by the address of their app */
    struct arena arena;
};

void describer_free(struct describer *describer);

MUST_CHECK struct error *describe_sitting(const char *tag, struct row *sitting);
/* Fills the record's app, config and sdk. */
void describe_series(struct describer *describer, const struct bench_series *series,
                     struct record *record);
void describe_run(const struct bench_run *run, int64_t number, struct row *row);
