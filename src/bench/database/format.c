#include "bench/database/format.h"

#include "base/memory.h"
#include "bench/resources.h"

static const char *const scripts[] = {bench_v1_tables_sql};

const struct bench_steps bench_format = {scripts, COUNT_OF(scripts)};
