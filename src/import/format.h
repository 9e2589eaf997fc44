/* What the reader of one format is, and what it is given. */
#pragma once

#include "base/input.h"
#include "store/catalog.h"

/* One input on its way to becoming one source. */
struct import_job {
    struct input *input;
    struct catalog *catalog;
    bool is_cut_short;     /* the reader sets it */
    struct writer *writer; /* without one, the rows stay in the catalog */
    /* In place of a writer, for a recording: takes the catalog's batch. */
    void (*submit)(void *context, struct catalog *catalog);
    void *context;
    bool has_times;
    int64_t start_ts, end_ts;
};

struct device_trace;

struct importer {
    const char *name; /* of its sources' format */
    const char *summary;
    /* From the start of the content: all of it or at least IMPORT_SIGN_SIZE bytes, and then a NUL.
     */
    bool (*recognizes)(const char *start, size_t size);
    /* It has one of these, and need not pass on the input's own error. The second touches no
     * catalog, so it can run while another input is written. */
    struct error *(*read)(struct import_job *job);
    struct error *(*gather)(struct input *input, struct device_trace *trace);
};

enum { IMPORT_SIGN_SIZE = 16 << 10 };

/* Writes the catalog's rows if they have become many. Call it between records. */
MUST_CHECK struct error *import_make_room(struct import_job *job);

/* Widens the time that the source covers. NO_NUMBER is ignored. */
void import_cover(struct import_job *job, int64_t ts);

/* Counts a record that is left out. The first one gets a note, which says where it is and why. */
void import_skip(struct import_job *job, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* A note about all of a profile's sources. */
MUST_CHECK struct error *import_note(sqlite3 *db, const char *topic, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
