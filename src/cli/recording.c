#include "cli/recording.h"

#include "analysis/views/registry.h"
#include "base/clock.h"
#include "base/shell.h"
#include "cli/hints.h"
#include "cli/terminal.h"
#include "record/stand_in.h"

#include <string.h>

#define REDRAW_INTERVAL (100 * MILLISECOND)

const char *const sampler_names[] = {[SAMPLER_PERF] = "perf", [SAMPLER_TIMER] = "timer", NULL};

static void tell(const char *message)
{
    terminal_message("%s", message);
}

static void show_progress(const char *activity, double done)
{
    static int64_t shown_at;
    if (clock_now() - shown_at < REDRAW_INTERVAL)
        return;
    shown_at = clock_now();
    if (done < 0)
        terminal_status("%s", activity);
    else
        terminal_progress(activity, done < 1 ? done : 1);
}

static char *quote_options(const struct arguments *arguments)
{
    size_t count = 0;
    while (arguments->words[count])
        count++;
    count -= arguments->operands.count;
    if (count > 0 && strcmp(arguments->words[count - 1], "--") == 0)
        count--;
    return shell_join(arguments->words, count);
}

struct error *recording_read_options(const struct arguments *arguments,
                                     struct record_options *options)
{
    options->command = arguments->operands.count > 0 ? arguments->operands.items : NULL;
    options->command_text = shell_join(arguments->operands.items, arguments->operands.count);
    options->options_text = quote_options(arguments);
    options->tell = tell;
    options->show_progress = show_progress;
    options->output = option_text(arguments, "output", NULL);
    options->may_download = !option_given(arguments, "no-debuginfod");
    TRY(option_seconds(arguments, "delay", &options->delay_ns));
    TRY(option_seconds(arguments, "duration", &options->duration_ns));
    if (option_given(arguments, "duration") && options->duration_ns == 0)
        return error_usage("--duration must be more than 0");
    return NULL;
}

void recording_free_options(struct record_options *options)
{
    free((char *)options->command_text);
    free((char *)options->options_text);
    vector_free(&options->events);
    VECTOR_EACH (label, &options->labels)
        free((char *)label->key);
    vector_free(&options->labels);
    VECTOR_EACH (threshold, &options->series.thresholds)
        free(threshold->name);
    vector_free(&options->series.thresholds);
}

static struct error *print_report(char *path, const char *view)
{
    AUTO(snapshot_close) struct snapshot snapshot = {0};
    AUTO(report_free) struct report report = {0};
    struct request request = request_new();
    TRY(snapshot_open(path, &snapshot));
    TRY(analysis_run(analysis_find(view), &snapshot, &request, &report));
    if (strcmp(view, "summary") == 0)
        TRY(hints_for_summary(&snapshot, (struct profile_paths){&path, 1}, &report));
    /* Unbuffered, it would go out letter by letter, mixed with what other processes print. */
    static char buffer[BUFSIZ];
    setvbuf(stderr, buffer, _IOFBF, sizeof buffer);
    printer_report(&(struct printer){.out = stderr, .format = PRINT_TEXT}, &report);
    fflush(stderr);
    setvbuf(stderr, NULL, _IONBF, 0);
    return NULL;
}

struct error *recording_run(const struct arguments *arguments, const struct recording_job *job,
                            int *status)
{
    struct supervisor supervisor;
    TRY(supervisor_start(&supervisor));
    stand_in_prepare(&supervisor);
    AUTO_FREE char *path = NULL;
    struct error *error = job->record(job->options, &supervisor, &path);
    terminal_clear_status();
    bool sums_up = !error && path && !option_given(arguments, "quiet");
    if (sums_up && job->view)
        error = print_report(path, job->view);
    else if (sums_up)
        terminal_message("the last profile is %s; tare report reads one, or their folder", path);

    bool is_running = supervisor.command && !supervisor.has_exited;
    /* The command may run for a long time yet, so the failure is told at once. */
    bool has_failed = error;
    if (error && is_running) {
        terminal_message("%s", error->message);
        error_free(TAKE(error));
    }
    if (is_running && !supervisor.stop_signal)
        terminal_message("the recording has ended; waiting for the command to exit");
    *status = supervisor_wait(&supervisor);
    if (supervisor.command && !supervisor.has_exited)
        terminal_message("the command (process %d) got the signal but has not exited; it runs on",
                         supervisor.command);
    stand_in_prepare(NULL);
    supervisor_pass_on_interrupt(&supervisor);
    if (has_failed && !error && *status == 0)
        *status = STATUS_FAILURE;
    return error;
}
