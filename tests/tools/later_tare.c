/* tare as a later release might be: each of its two formats has one more step. The tests give it
 * the files of earlier releases, which takes every command through a migration. The two lists of
 * steps that are defined here take the place of those in the libraries. */
#include "bench/database/format.h"
#include "store/format.h"

// NOLINTBEGIN(bugprone-suspicious-include)
#define current_format released_format
#define bench_format released_bench_format
#include "bench/database/format.c"
#include "store/format.c"
#undef current_format
#undef bench_format

#include "cli/main.c"
#include "store/blank/blank.c" /* without the image, which is of the released format */
// NOLINTEND(bugprone-suspicious-include)

static struct format_step later_steps[COUNT_OF(steps) + 1];
static const char *later_scripts[COUNT_OF(scripts) + 1];

const struct format current_format = {later_steps, COUNT_OF(later_steps)};
const struct bench_steps bench_format = {later_scripts, COUNT_OF(later_scripts)};

__attribute__((constructor)) static void add_steps(void)
{
    memcpy(later_steps, steps, sizeof steps);
    later_steps[COUNT_OF(steps)].scripts[0] =
        "ALTER TABLE metric ADD COLUMN later; UPDATE metric SET later = name";
    memcpy(later_scripts, scripts, sizeof scripts);
    later_scripts[COUNT_OF(scripts)] = "ALTER TABLE benchmark_sitting ADD COLUMN later TEXT;"
                                       "UPDATE benchmark_sitting SET later = tag;"
                                       "UPDATE benchmark_format SET version = version + 1;";
}
