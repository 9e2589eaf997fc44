#include "import/database/vendors.h"

#include "base/sqlite_header.h"

/* Each is defined in the folder of its format. */
extern const struct database_importer ascend_importer, nsys_importer, rocpd_importer;

static const struct database_importer *const vendors[] = {
    &ascend_importer,
    &nsys_importer,
    &rocpd_importer,
    NULL,
};

static const struct database_importer *find_vendor(const struct database *database)
{
    const struct database_importer *const *each = vendors;
    while (*each && !(*each)->recognizes(database))
        each++;
    return database->is_profile ? NULL : *each;
}

bool vendor_database_is_known(struct input *input)
{
    AUTO(database_close) struct database database = {0};
    struct error *error = database_open(input, &database);
    bool is_known = !error && find_vendor(&database);
    error_free(error);
    return is_known;
}

struct error *vendor_database_gather(struct input *input, struct device_trace *trace)
{
    AUTO(database_close) struct database database = {0};
    TRY(database_open(input, &database));
    const struct database_importer *vendor = find_vendor(&database);
    if (!vendor && database.is_damaged)
        return error_new("%s is a database that is damaged or cut short, and what is left of it "
                         "is of no known kind",
                         input->name);
    if (!vendor)
        return error_new("%s is not a tare profile, nor a database with the tables of Ascend's "
                         "profiler, Nsight Systems or rocpd",
                         input->name);
    database.trace = trace;
    trace_facts(trace)->format = trace_text(trace, vendor->name);
    if (database.is_damaged)
        trace_facts(trace)->is_cut_short = true;
    if (database.has_journal)
        trace_note(trace, "journal",
                   "%s has a journal beside it, so its writer has not finished, and its last rows "
                   "may be incomplete.",
                   input->name);
    struct error *error = vendor->gather(&database, input->name, trace);
    return error_first(TAKE(database.error), error);
}

static bool recognizes(const char *start, size_t size)
{
    struct sqlite_header header = sqlite_header_parse(start, size);
    return header.is_database && header.application_id != PROFILE_APPLICATION_ID;
}

const struct importer vendor_database_importer = {
    .name = "sqlite",
    .summary = "the databases of Ascend's profiler, Nsight Systems and ROCm (rocpd)",
    .recognizes = recognizes,
    .gather = vendor_database_gather,
};
