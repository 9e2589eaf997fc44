/* Runs a plan with a progress bar. */
#include "base/clock.h"
#include "base/quantity.h"
#include "base/utf8.h"
#include "cli/bench/call.h"
#include "cli/terminal.h"

#include <unistd.h>

#define REDRAW_PAUSE (100 * MILLISECOND)

enum { LONGEST_NAME = 24 };

/* Drawing wakes the terminal, which competes with the next run; so it is rare. */
static void draw(void *context, const struct bench_progress *progress)
{
    static int64_t drawn_ns;
    (void)context;
    const struct bench_series *series = &progress->entry->series;
    double last_ns =
        series->runs.count ? vector_last(&series->runs).metrics[BENCH_WALL_TIME] * SECOND : 0;
    if (last_ns > 0 && last_ns < REDRAW_PAUSE && clock_now() - drawn_ns < REDRAW_PAUSE)
        return;
    drawn_ns = clock_now();
    AUTO_FREE char *step = strcmp(progress->step, "run") == 0
                               ? mem_printf("run %zu", series->runs.count + 1)
                               : mem_strdup(progress->step);
    const char *name = bench_entry_name(progress->entry);
    size_t length = utf8_fitting_size(name, LONGEST_NAME);
    AUTO_FREE char *label = mem_printf("%-*.*s %-9s %8s", LONGEST_NAME, (int)length, name, step,
                                       last_ns > 0 ? format_duration(last_ns).text : "");
    terminal_progress(label, progress->done);
}

struct error *bench_run_shown(const struct arguments *arguments, struct bench_plan *plan,
                              int *status)
{
    if (bench_shows_progress(arguments) && plan->output != BENCH_OUTPUT_INHERIT &&
        isatty(STDERR_FILENO))
        plan->on_progress = draw;
    struct error *error = bench_plan_run(plan);
    terminal_clear_status();
    VECTOR_EACH (entry, &plan->entries) {
        if (entry->failure) {
            terminal_message("%s", entry->failure->message);
            *status = STATUS_FAILURE;
        }
    }
    if (plan->interrupted_by)
        *status = STATUS_SIGNALLED + plan->interrupted_by;
    return error;
}
