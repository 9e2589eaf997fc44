/* Decides when a process is read, and which readings are kept. One is read at a time, in stints. */
#include "record/smaps/snapshots.h"

#include "base/clock.h"
#include "base/file.h"
#include "record/allowance.h"
#include "record/counters/kernel_text.h"
#include "record/smaps/live.h"
#include "record/smaps/owners.h"

#include <errno.h>
#include <unistd.h>

#define POLL_INTERVAL (10 * MILLISECOND)
#define LEAST_AGE (20 * MILLISECOND)
#define LEAST_INTERVAL (100 * MILLISECOND)
#define LONGEST_STINT (5 * MILLISECOND)
/* Time that was not used can be saved up to this, for a peak. */
#define MOST_CREDIT (60 * MILLISECOND)

enum {
    COST_DIVISOR = 33, /* it takes at most this part of the time */
    /* Intervals grow with a process's age, so their number grows with its logarithm. */
    AGE_DIVISOR_FOR_TOTALS = 50,
    AGE_DIVISOR_FOR_ROWS = 2,
    PEAK_DIVISOR = 100, /* a new peak is higher by this part */
    LEAST_PEAK_STEP_KB = 128,
    MOST_ROWS_AT_ONCE = 2000,
    /* In a recording. Past the first only peaks and ends get rows, past the second only the largest
     * process. */
    ROWS_FOR_INTERVALS = 100000,
    ROWS_FOR_ALL = 200000,
};

struct reading {
    struct memory_snapshot totals;
    struct layout layout;
};

struct subject {
    struct process *process;
    int64_t born, next_totals, next_rows, last_turn;
    int64_t polled_kb, peak_kb;
    struct reading peak; /* waits for a higher one; it has no rows once it is written */
    bool has_exited;
};

struct snapshots {
    struct part part;
    struct tracker *tracker;
    const struct heap_books *books;
    bool is_recording;
    int64_t started, next_poll;
    struct allowance credit;
    struct map subjects; /* by pid */
    int64_t rows_written, largest_kb;

    /* The reading that is under way. */
    struct subject *subject;
    FILE *text;
    pid_t tid;
    struct reading reading;
};

static pid_t pid_of(const struct subject *subject)
{
    return (pid_t)subject->process->row.pid;
}

static struct subject *subject_of(struct snapshots *snapshots, struct process *process)
{
    union map_value *known = map_insert(&snapshots->subjects, (uint64_t)process->row.pid, NULL);
    if (!known->pointer) {
        int64_t born = GREATEST(process->row.start_ts, snapshots->started);
        struct subject *subject = known->pointer = NEW(struct subject);
        *subject = (struct subject){.process = process, .born = born, .next_totals = born};
    }
    return known->pointer;
}

static void write_reading(struct snapshots *snapshots, struct reading *reading)
{
    int64_t kb = memory_snapshot_rss(&reading->totals);
    bool is_largest = kb > snapshots->largest_kb + snapshots->largest_kb / 10;
    bool has_rows = snapshots->rows_written < ROWS_FOR_ALL || is_largest;
    smaps_add_snapshot(tracker_catalog(snapshots->tracker), &reading->totals,
                       has_rows ? &reading->layout.rows : NULL);
    snapshots->rows_written += has_rows ? (int64_t)reading->layout.rows.count : 0;
    if (has_rows && is_largest)
        snapshots->largest_kb = kb;
    layout_free(&reading->layout);
}

static void write_peak(struct snapshots *snapshots, struct subject *subject)
{
    if (subject->peak.layout.rows.count > 0)
        write_reading(snapshots, &subject->peak);
}

/* Returns whether its rows are still to be written. */
static bool keep_interval(struct snapshots *snapshots, struct subject *subject)
{
    struct reading *reading = &snapshots->reading;
    int64_t now = reading->totals.ts, age = now - subject->born;
    bool wants_rows = now >= subject->next_rows && snapshots->rows_written < ROWS_FOR_INTERVALS;
    subject->next_totals = now + GREATEST(age / AGE_DIVISOR_FOR_TOTALS, LEAST_INTERVAL);
    if (!wants_rows) {
        smaps_add_snapshot(tracker_catalog(snapshots->tracker), &reading->totals, NULL);
        return true;
    }
    subject->next_rows = now + age / AGE_DIVISOR_FOR_ROWS;
    write_peak(snapshots, subject);
    write_reading(snapshots, reading);
    return false;
}

static void keep_reading(struct snapshots *snapshots, struct subject *subject)
{
    struct reading *reading = &snapshots->reading;
    const char *reason = reading->totals.reason;
    int64_t kb = memory_snapshot_rss(&reading->totals);
    bool is_peak = kb > subject->peak_kb, may_wait = strcmp(reason, "peak") == 0;
    if (is_peak) {
        subject->peak_kb = kb;
        layout_free(&subject->peak.layout);
    }
    if (strcmp(reason, "interval") == 0) {
        may_wait = keep_interval(snapshots, subject);
    } else if (!may_wait) {
        write_peak(snapshots, subject);
        write_reading(snapshots, reading);
    }
    if (is_peak && may_wait) {
        subject->peak = *reading;
        subject->peak.totals.reason = "peak";
        *reading = (struct reading){0};
    }
}

static void end_reading(struct snapshots *snapshots)
{
    cleanup_stream(&snapshots->text);
    layout_free(&snapshots->reading.layout);
    snapshots->text = NULL;
    snapshots->subject = NULL;
}

static void begin_reading(struct snapshots *snapshots, struct subject *subject, const char *reason)
{
    snapshots->text = layout_open(pid_of(subject), &snapshots->tid);
    snapshots->subject = snapshots->text ? subject : NULL;
    snapshots->reading.totals = (struct memory_snapshot){.ts = clock_now(), .reason = reason};
    if (snapshots->text)
        return;
    subject->next_totals = clock_now() + SECOND;
    if (errno == EACCES)
        catalog_passing_note(
            tracker_catalog(snapshots->tracker), "smaps",
            "The memory of process %d cannot be read: it is another user's, or has made "
            "itself undumpable.",
            pid_of(subject));
}

/* NO_FIGURE if the process has let go of its memory, which cuts the text short. */
static int64_t watermark_bytes(pid_t pid, pid_t tid)
{
    char status[KERNEL_TEXT_SIZE];
    return file_read_line(procfs_path(pid, tid, "status").text, status, sizeof status)
               ? text_keyed_figure(status, "VmHWM")
               : NO_FIGURE;
}

static void complete_reading(struct snapshots *snapshots, struct subject *subject)
{
    struct reading *reading = &snapshots->reading;
    int64_t watermark = watermark_bytes(pid_of(subject), snapshots->tid);
    if (watermark == NO_FIGURE || reading->layout.rows.count == 0)
        return;
    owners_assign(&reading->layout);
    struct memory_snapshot totals = smaps_total(&reading->layout.rows);
    totals.process_id = subject->process->row.id;
    totals.ts = reading->totals.ts;
    totals.reason = reading->totals.reason;
    totals.watermark_kb = watermark / 1024;
    const struct heap_ledger *ledger =
        snapshots->books ? heap_ledger_find(snapshots->books, totals.process_id) : NULL;
    if (ledger)
        live_apportion(ledger, pid_of(subject), snapshots->tid, &reading->layout, &totals);
    reading->totals = totals;
    smaps_fold(&reading->layout.rows, MOST_ROWS_AT_ONCE);
    keep_reading(snapshots, subject);
}

static void continue_reading(struct snapshots *snapshots, int64_t deadline)
{
    if (!snapshots->subject || !layout_read(&snapshots->reading.layout, snapshots->text, deadline))
        return;
    complete_reading(snapshots, snapshots->subject);
    end_reading(snapshots);
}

static void read_at_once(struct snapshots *snapshots, struct subject *subject, const char *reason)
{
    if (snapshots->subject == subject)
        end_reading(snapshots);
    continue_reading(snapshots, INT64_MAX);
    begin_reading(snapshots, subject, reason);
    continue_reading(snapshots, INT64_MAX);
}

static int64_t resident_kb(pid_t pid)
{
    char sizes[128];
    if (!file_read_line(procfs_path(pid, 0, "statm").text, sizes, sizeof sizes))
        return 0;
    return strtoll(strchrnul(sizes, ' '), NULL, 10) * (sysconf(_SC_PAGESIZE) / 1024);
}

/* Half of the credit is kept for the moment when memory stops growing. */
static const char *reason_to_read(const struct snapshots *snapshots, struct subject *subject,
                                  int64_t time)
{
    int64_t kb = resident_kb(pid_of(subject)), before = subject->polled_kb;
    int64_t step = GREATEST(subject->peak_kb / PEAK_DIVISOR, (int64_t)LEAST_PEAK_STEP_KB);
    bool is_rich = snapshots->credit.left_ns >= MOST_CREDIT / 2;
    subject->polled_kb = kb;
    if (kb >= subject->peak_kb + step && kb < before + step / 4)
        return "peak";
    if (is_rich && time >= subject->next_totals)
        return "interval";
    return is_rich && kb >= subject->peak_kb + step ? "peak" : NULL;
}

static void poll_processes(struct snapshots *snapshots, int64_t time)
{
    AUTO_VECTOR process_list processes = census_list_processes(tracker_census(snapshots->tracker));
    struct subject *chosen = NULL;
    const char *chosen_reason = NULL;
    VECTOR_EACH (process, &processes) {
        if ((*process)->row.start_ts > time - LEAST_AGE)
            continue;
        struct subject *subject = subject_of(snapshots, *process);
        const char *reason = subject->has_exited ? NULL : reason_to_read(snapshots, subject, time);
        if (reason && (!chosen || subject->last_turn < chosen->last_turn)) {
            chosen = subject;
            chosen_reason = reason;
        }
    }
    if (chosen) {
        chosen->last_turn = time;
        begin_reading(snapshots, chosen, chosen_reason);
    }
}

static void drained(struct part *part, int64_t time)
{
    struct snapshots *snapshots = (struct snapshots *)part;
    if (!snapshots->is_recording || (!snapshots->subject && time < snapshots->next_poll))
        return;
    int64_t cpu_before = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    allowance_earn(&snapshots->credit, time, COST_DIVISOR, MOST_CREDIT);
    if (!snapshots->subject)
        poll_processes(snapshots, time);
    int64_t polling_cost = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before;
    continue_reading(snapshots, clock_now() + LONGEST_STINT);
    snapshots->credit.left_ns -= clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before;

    /* Polls may use half of the time, and a debt is paid off first. */
    int64_t pause = GREATEST(2 * polling_cost, -snapshots->credit.left_ns) * COST_DIVISOR;
    snapshots->next_poll = time + GREATEST(pause, POLL_INTERVAL);
    part->patience_ns = snapshots->subject ? MILLISECOND : snapshots->next_poll - time;
}

static void on_held(struct part *part, struct process *process, const struct hold *hold)
{
    struct snapshots *snapshots = (struct snapshots *)part;
    if (!snapshots->is_recording || !hold->is_exit)
        return;
    struct subject *subject = subject_of(snapshots, process);
    subject->has_exited = true;
    read_at_once(snapshots, subject, "exit");
}

static void on_exec(struct part *part, struct process *process, int64_t time)
{
    (void)time;
    struct snapshots *snapshots = (struct snapshots *)part;
    if (snapshots->subject && snapshots->subject->process == process)
        end_reading(snapshots);
}

static void forget(struct snapshots *snapshots, struct subject *subject)
{
    if (snapshots->subject == subject)
        end_reading(snapshots);
    write_peak(snapshots, subject);
    map_remove(&snapshots->subjects, (uint64_t)pid_of(subject));
    free(subject);
}

static void on_thread_end(struct part *part, struct thread *thread, int64_t time)
{
    (void)time;
    struct snapshots *snapshots = (struct snapshots *)part;
    struct subject *subject = map_pointer(&snapshots->subjects, (uint64_t)thread->process->row.pid);
    if (subject && thread_is_alone(thread))
        forget(snapshots, subject);
}

static void set_recording(struct part *part, int64_t time, bool on)
{
    struct snapshots *snapshots = (struct snapshots *)part;
    snapshots->is_recording = on;
    if (on) {
        snapshots->started = snapshots->credit.counted_at = time;
        part->patience_ns = POLL_INTERVAL;
        return;
    }
    AUTO_VECTOR process_list processes = census_list_processes(tracker_census(snapshots->tracker));
    VECTOR_EACH (process, &processes) {
        struct subject *subject = subject_of(snapshots, *process);
        if (!subject->has_exited)
            read_at_once(snapshots, subject, "end");
        forget(snapshots, subject);
    }
}

static void before_turn(struct part *part, int64_t time)
{
    struct snapshots *snapshots = (struct snapshots *)part;
    AUTO_VECTOR process_list processes = census_list_processes(tracker_census(snapshots->tracker));
    VECTOR_EACH (process, &processes)
        forget(snapshots, subject_of(snapshots, *process));
    snapshots->started = time;
    snapshots->rows_written = snapshots->largest_kb = 0;
}

static void free_snapshots(struct part *part)
{
    struct snapshots *snapshots = (struct snapshots *)part;
    end_reading(snapshots);
    MAP_EACH (entry, &snapshots->subjects) {
        struct subject *subject = entry->value.pointer;
        layout_free(&subject->peak.layout);
        free(subject);
    }
    map_free(&snapshots->subjects);
    free(snapshots);
}

struct part *snapshots_part_new(const struct record_options *options, struct tracker *tracker,
                                const struct heap_books *books)
{
    static const struct part_methods methods = {.set_recording = set_recording,
                                                .drained = drained,
                                                .on_held = on_held,
                                                .on_exec = on_exec,
                                                .on_thread_end = on_thread_end,
                                                .before_turn = before_turn,
                                                .free = free_snapshots};
    if ((!options->smaps && !books) || !procfs_is_ours())
        return NULL;
    struct snapshots *snapshots = NEW(struct snapshots);
    *snapshots = (struct snapshots){.part = {.methods = &methods},
                                    .tracker = tracker,
                                    .books = books,
                                    .credit.left_ns = MOST_CREDIT};
    return &snapshots->part;
}
