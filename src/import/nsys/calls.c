/* Calls on the host: CUDA's runtime and driver, libraries, and the OS. */
#include "base/text.h"
#include "import/nsys/export.h"

enum { START, END, THREAD, NAME, CORRELATION, EVENT_CLASS, RESULT };
static const char *const columns[] = {"start",         "end",        "globalTid",  "nameId|textId",
                                      "correlationId", "eventClass", "returnValue"};

enum { CLASS_CUDA_DRIVER = 1, LEAST_VERSION_DIGITS = 4, MOST_KNOWN_NAMES = 1 << 16 };

static struct host_call call_of(struct nsys_export *file, const struct rows *rows,
                                enum call_role role)
{
    struct host_call call = host_call_new(nsys_thread(file, rows_number(rows, THREAD)), role);
    call.ts = rows_number(rows, START);
    call.dur = gpu_duration(call.ts, rows_number(rows, END));
    return call;
}

typedef int64_t text_maker(struct device_trace *trace, const char *name);

/* What `make` gives for the row's name, which is worked out once. */
static int64_t text_from_name(struct nsys_export *file, const struct rows *rows, struct map *known,
                              text_maker *make)
{
    if (known->count >= MOST_KNOWN_NAMES)
        map_free(known);
    int64_t id = rows_number(rows, NAME);
    bool is_new;
    union map_value *text = map_insert(known, (uint64_t)id, &is_new);
    if (is_new) {
        const char *name = strings_read(&file->strings, id);
        text->number = name ? make(file->trace, name) : NO_NUMBER;
    }
    return text->number;
}

/* "_v7000" is the release that brought the function, while "_v2" is part of its name. */
static int64_t without_version(struct device_trace *trace, const char *given)
{
    AUTO_FREE char *name = mem_strdup(given);
    char *ending = strrchr(name, '_');
    if (ending && ending[1] == 'v') {
        size_t digits = strspn(ending + 2, "0123456789");
        if (digits >= LEAST_VERSION_DIGITS && !ending[2 + digits])
            *ending = '\0';
    }
    return trace_text(trace, name);
}

static void read_cuda_calls(struct nsys_export *file, const char *table, bool is_of_driver)
{
    int64_t runtime = trace_text(file->trace, "cuda_runtime");
    int64_t driver = trace_text(file->trace, "cuda_driver");
    bool has_allocations = database_has_table(file->database, NSYS_MEMORY_TABLE);
    AUTO(map_free) struct map names = {0};
    AUTO(rows_close)
    struct rows rows = rows_open(file->database, table, columns, COUNT_OF(columns));
    while (rows_next(&rows)) {
        struct host_call call = call_of(file, &rows, ROLE_RUNTIME);
        call.name = text_from_name(file, &rows, &names, without_version);
        bool is_driver = is_of_driver || rows_number(&rows, EVENT_CLASS) == CLASS_CUDA_DRIVER;
        call.category = is_driver ? driver : runtime;
        call.correlation =
            nsys_correlation(file, rows_number(&rows, THREAD), rows_number(&rows, CORRELATION));
        if (rows_number(&rows, RESULT) > 0)
            trace_label(file->trace, "result", rows_value(&rows, RESULT));
        trace_add_call(file->trace, &call);
        if (has_allocations)
            nsys_tell_call(file, call.correlation, call.track);
    }
}

static void read_library_calls(struct nsys_export *file, const char *table, const char *library)
{
    int64_t category = trace_text(file->trace, library);
    AUTO(rows_close)
    struct rows rows = rows_open(file->database, table, columns, COUNT_OF(columns));
    while (rows_next(&rows)) {
        struct host_call call = call_of(file, &rows, ROLE_RUNTIME);
        call.name = strings_text(&file->strings, rows_number(&rows, NAME));
        call.category = category;
        if (rows_number(&rows, END) == NO_NUMBER)
            call.dur = -1;
        trace_add_call(file->trace, &call);
    }
}

static int64_t os_call_kind(struct device_trace *trace, const char *name)
{
    static const struct {
        const char *kind, *starts[12];
    } kinds[] = {
        {"condition", {"pthread_cond_", "pthread_barrier_", "sem_"}},
        {"lock", {"pthread_mutex_", "pthread_rwlock_", "pthread_spin_", "futex"}},
        {"join", {"pthread_join", "pthread_timedjoin", "wait"}},
        {"poll", {"poll", "ppoll", "epoll_", "select", "pselect"}},
        {"sleep", {"sleep", "usleep", "nanosleep", "clock_nanosleep"}},
        {"socket", {"send", "recv", "accept", "connect"}},
        {"file",
         {"open", "close", "read", "write", "pread", "pwrite", "fopen", "fclose", "fread", "fwrite",
          "fflush", "fsync"}},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        for (size_t j = 0; j < COUNT_OF(kinds[i].starts) && kinds[i].starts[j]; j++) {
            if (starts_with(name, kinds[i].starts[j]))
                return trace_text(trace, kinds[i].kind);
        }
    }
    return NO_NUMBER;
}

static void read_os_calls(struct nsys_export *file)
{
    AUTO(map_free) struct map kinds = {0};
    AUTO(rows_close)
    struct rows rows = rows_open(file->database, "OSRT_API", columns, COUNT_OF(columns));
    while (rows_next(&rows)) {
        struct host_call call = call_of(file, &rows, ROLE_OS_CALL);
        call.name = strings_text(&file->strings, rows_number(&rows, NAME));
        call.category = text_from_name(file, &rows, &kinds, os_call_kind);
        trace_add_call(file->trace, &call);
    }
}

void nsys_read_calls(struct nsys_export *file)
{
    static const struct {
        const char *table, *library;
    } libraries[] = {
        {"CUBLAS_EVENTS", "cublas"},      {"CUDNN_EVENTS", "cudnn"},
        {"MPI_P2P_EVENTS", "mpi"},        {"MPI_COLLECTIVES_EVENTS", "mpi"},
        {"MPI_START_WAIT_EVENTS", "mpi"}, {"MPI_OTHER_EVENTS", "mpi"},
    };
    database_expect_table(file->database, "CUPTI_ACTIVITY_KIND_RUNTIME",
                          "nothing is known of what launched its work");
    read_cuda_calls(file, "CUPTI_ACTIVITY_KIND_RUNTIME", false);
    read_cuda_calls(file, "CUPTI_ACTIVITY_KIND_DRIVER", true);
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        read_library_calls(file, libraries[i].table, libraries[i].library);
    read_os_calls(file);
}
