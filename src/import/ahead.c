#include "import/ahead.h"

#include "import/devices/trace.h"
#include "store/writer.h"

#include <pthread.h>
#include <sys/stat.h>

/* One thread writes all rows, and this many keep it busy. */
enum { MOST_AHEAD = 3 };

struct reading {
    const char *path;
    size_t memory;
    pthread_t thread;
    bool has_thread;

    struct input input;
    const struct importer *importer;
    struct device_trace *trace; /* if the importer gathers */
    struct error *error;
};

struct readings {
    struct reading of_files[MOST_AHEAD + 1]; /* by the file's number, in a circle */
};

static struct error *open_and_gather(struct reading *reading)
{
    TRY(input_open(reading->path, &reading->input));
    TRY(importer_for(&reading->input, &reading->importer));
    if (!reading->importer->gather)
        return NULL;
    reading->trace = trace_new(reading->memory);
    return importer_gather(reading->importer, &reading->input, reading->trace);
}

static void *gather_aside(void *argument)
{
    struct reading *reading = argument;
    reading->error = open_and_gather(reading);
    return NULL;
}

/* A pipe waits for its turn: its writer may never come if an earlier file fails. */
static void start(struct reading *reading, const char *path, size_t memory)
{
    struct stat file;
    *reading = (struct reading){.path = path, .memory = memory};
    if (strcmp(path, "-") != 0 && stat(path, &file) == 0 && S_ISREG(file.st_mode))
        reading->has_thread = pthread_create(&reading->thread, NULL, gather_aside, reading) == 0;
}

static struct error *await(struct reading *reading)
{
    if (!reading->has_thread)
        return open_and_gather(reading);
    pthread_join(reading->thread, NULL);
    reading->has_thread = false;
    return TAKE(reading->error);
}

static void reading_clear(struct reading *reading)
{
    if (reading->has_thread)
        error_free(await(reading));
    input_close(&reading->input);
    trace_free(reading->trace);
    *reading = (struct reading){0};
}

static void readings_free(struct readings *readings)
{
    for (size_t i = 0; i < COUNT_OF(readings->of_files); i++)
        reading_clear(&readings->of_files[i]);
}

struct error *import_reading_ahead(const path_list *paths, sqlite3 *db)
{
    AUTO(cleanup_writer) struct writer *writer = NULL;
    TRY(writer_open(db, &writer));
    AUTO(readings_free) struct readings readings = {0};
    const size_t slots = COUNT_OF(readings.of_files);
    size_t memory = paths->count == 1 ? TRACE_USUAL_MEMORY : TRACE_USUAL_MEMORY / 2;
    for (size_t next = 0, started = 0; next < paths->count; next++) {
        for (; started < LEAST(next + slots, paths->count); started++)
            start(&readings.of_files[started % slots], paths->items[started], memory);
        struct reading *reading = &readings.of_files[next % slots];
        TRY(await(reading));
        TRY(import_source_with(reading->importer, &reading->input, reading->trace, db, writer));
        reading_clear(reading);
    }
    return NULL;
}
