#include "analysis/devices/job.h"

#include <math.h>

struct error *job_has_work(const struct snapshot *snapshot, bool *has_work)
{
    int64_t exists = 0;
    struct error *error =
        sql_integer(snapshot->db, "SELECT EXISTS (SELECT * FROM device_total)", &exists);
    *has_work = exists;
    return error;
}

struct error *job_has_operators(const struct snapshot *snapshot, bool *has_operators)
{
    int64_t exists = 0;
    struct error *error = sql_integer(
        snapshot->db, "SELECT EXISTS (SELECT * FROM host_call WHERE role = 2)", &exists);
    *has_operators = exists;
    return error;
}

static struct error *load_names(struct job *job)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    intern_text(&job->names, "", NULL);
    TRY(sql_prepare(job->snapshot->db, "SELECT id, value FROM string ORDER BY id", &row));
    while (sql_next_row(row, &error)) {
        TRY(check_next_id(row, "string", job->name_of_string.count));
        const char *text = sql_column_text(row, 1);
        vector_push(&job->name_of_string, intern_text(&job->names, text ? text : "", NULL));
    }
    return error;
}

struct error *job_open(struct snapshot *snapshot, const struct device_choice *choice,
                       struct job *job)
{
    bool has_work;
    job->snapshot = snapshot;
    TRY(job_has_work(snapshot, &has_work));
    if (!has_work)
        return error_new("the profile has no work on an accelerator; that takes tare record "
                         "--devices, or a trace from "
                         "PyTorch (with ProfilerActivity.CUDA), Nsight Systems, rocprofv3 or "
                         "Ascend's profiler");
    TRY(roster_load(snapshot, choice, &job->roster));
    if (roster_working(&job->roster) == 0)
        return error_new("none of the chosen devices did any work");
    return load_names(job);
}

struct error *job_open_for_operators(struct snapshot *snapshot, const struct device_choice *choice,
                                     struct job *job)
{
    bool has_work;
    TRY(job_has_work(snapshot, &has_work));
    if (!has_work)
        TRY(job_has_operators(snapshot, &job->is_on_host));
    if (!job->is_on_host)
        return job_open(snapshot, choice, job);
    job->snapshot = snapshot;
    TRY(roster_load(snapshot, choice, &job->roster));
    return load_names(job);
}

void job_free(struct job *job)
{
    roster_free(&job->roster);
    interner_free(&job->names);
    vector_free(&job->name_of_string);
    interner_free(&job->survey.keys);
    vector_free(&job->survey.steps);
}

uint32_t job_column_name(const struct job *job, sqlite3_stmt *row, int column)
{
    uint64_t id = (uint64_t)sql_column_number(row, column);
    return id < job->name_of_string.count ? job->name_of_string.items[id] : NO_NAME;
}

static bool counts(const struct roster_device *device)
{
    return device->is_chosen && device->has_work;
}

double job_steps(const struct job *job)
{
    double sum = 0;
    VECTOR_EACH (device, &job->roster.devices) {
        int64_t steps = job->roster.sources.items[device->source].chosen_steps;
        if (counts(device) && steps == 0)
            return 0;
        sum += counts(device) ? (double)steps : 0;
    }
    return sum / (double)roster_working(&job->roster);
}

void job_describe(const struct job *job, struct report *report)
{
    const struct roster_device *first = NULL;
    bool are_alike = true;
    VECTOR_EACH (device, &job->roster.devices) {
        if (!counts(device))
            continue;
        first = first ? first : device;
        are_alike &= device->name && first->name && strcmp(device->name, first->name) == 0;
    }
    if (!first)
        return;
    int64_t devices = roster_working(&job->roster), steps = llround(job_steps(job));
    AUTO_FREE char *which = devices == 1
                                ? place_text((struct place){first->rank, first->number, NO_NUMBER})
                                : mem_printf("%s devices", format_count(devices).text);
    AUTO_FREE char *model = are_alike ? mem_printf(" (%s)", first->name) : mem_strdup("");
    AUTO_FREE char *length =
        steps > 0 ? mem_printf(", %s step%s", format_count(steps).text, steps == 1 ? "" : "s")
                  : mem_strdup("");
    report_fact(report, "Trace", "%s%s%s", which, model, length);
}

char *place_prefix(unsigned by, struct place place)
{
    bool is_known = place.rank != NO_NUMBER || place.device != NO_NUMBER || place.step != NO_NUMBER;
    bool lacks_step = (by & BY_STEP) && place.step == NO_NUMBER;
    if (!is_known)
        return mem_strdup(lacks_step ? "outside steps: " : "");
    AUTO_FREE char *text = place_text(place);
    return mem_printf("%s%s: ", text, lacks_step ? ", outside steps" : "");
}
