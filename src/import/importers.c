#include "import/importers.h"

#include "base/sqlite_header.h"
#include "base/text.h"
#include "import/database/vendors.h"
#include "import/nsys/report.h"

/* Each is defined in the folder of its family. The first that recognizes an input reads it. */
extern const struct importer coz_importer, coz_jsonl_importer, rocprofsys_importer, hprof_importer;
extern const struct importer perfetto_importer, chrome_importer;
extern const struct importer perf_data_importer, perf_script_importer;
extern const struct importer pprof_importer, speedscope_importer, jemalloc_importer,
    folded_importer;
extern const struct importer gperftools_cpu_importer, gperftools_heap_importer, go_text_importer;

const struct importer *const importers[] = {
    &vendor_database_importer,
    &coz_importer,
    &coz_jsonl_importer,
    &rocprofsys_importer,
    &hprof_importer,
    &perf_data_importer,
    &pprof_importer,
    &speedscope_importer,
    &chrome_importer,
    &jemalloc_importer,
    &go_text_importer, /* its heaps start as those of gperftools do */
    &gperftools_heap_importer,
    &gperftools_cpu_importer,
    &perfetto_importer,
    &perf_script_importer,
    &folded_importer, /* last, as it has no sign of its own */
    NULL,
};

bool input_is_sqlite(struct input *input)
{
    size_t size = input_fill(input, IMPORT_SIGN_SIZE);
    return sqlite_header_parse(input->at, size).is_database;
}

/* Most of its lines end in a number, so it would pass for folded stacks. It starts with its
 * versions, and then the program. */
static bool is_of_heaptrack(struct input *input)
{
    input_fill(input, IMPORT_SIGN_SIZE);
    if (input->at == input->end || !starts_with(input->at, "v "))
        return false;
    const char *rest = input->at + strspn(input->at, "v 0123456789abcdef");
    return starts_with(rest, "\nX ") || starts_with(rest, "\nx ");
}

const struct importer *importer_find(struct input *input)
{
    size_t size = input_fill(input, IMPORT_SIGN_SIZE);
    if (database_is_profile(input) || is_of_heaptrack(input) ||
        (nsys_is_report(input) && !input_is_sqlite(input)))
        return NULL;
    const struct importer *const *each = importers;
    while (*each && !(*each)->recognizes(input->at, size))
        each++;
    return *each;
}

char *importer_names(void)
{
    char *names = mem_strdup(importers[0]->name);
    for (const struct importer *const *each = importers + 1; *each; each++) {
        AUTO_FREE char *before = names;
        names = mem_printf("%s, %s", before, (*each)->name);
    }
    return names;
}

/* What keeps tare from seeing the content, or NULL. */
static const char *wrapping_of(const struct input *input)
{
    static const struct {
        size_t offset;
        const char *sign, *cause;
    } wrappings[] = {
        {0, "BZh", "it is packed with bzip2; unpack it, or pipe it in from bzcat"},
        {0, "\x04\x22\x4d\x18", "it is packed with lz4; unpack it, or pipe it in from lz4cat"},
        {0, "PK\x03\x04", "it is a zip archive; unpack it, and name its folder"},
        {0, "7z\xbc\xaf", "it is a 7z archive; unpack it, and name its folder"},
        {257, "ustar", "it is a tar archive; unpack it, and name its folder"},
        {0, "```", "it starts with the fence of a Markdown block; take that line away"},
    };
    size_t size = (size_t)(input->end - input->at);
    for (size_t i = 0; i < COUNT_OF(wrappings); i++) {
        if (size > wrappings[i].offset &&
            starts_with(input->at + wrappings[i].offset, wrappings[i].sign))
            return wrappings[i].cause;
    }
    return NULL;
}

struct error *importer_for(struct input *input, const struct importer **importer)
{
    const struct importer *found = importer_find(input);
    TRY(TAKE(input->error));
    if (found) {
        *importer = found;
        return NULL;
    }
    if (input_is_sqlite(input))
        return error_new("%s is a profile, which can join others only as a file", input->name);
    if (nsys_is_report(input)) {
        AUTO_FREE char *advice = nsys_report_advice(input->name);
        return error_new("cannot read %s: %s", input->name, advice);
    }
    if (is_of_heaptrack(input))
        return error_new("cannot read %s: it is a file of heaptrack; tare reads the stacks that "
                         "heaptrack_print --print-flamegraph FILE writes from it",
                         input->name);
    const char *wrapping = wrapping_of(input);
    if (wrapping)
        return error_new("cannot read %s: %s", input->name, wrapping);
    if (input->at == input->end)
        return error_new("%s is not a tare profile: it is %s", input->name,
                         input->is_cut_short ? "cut short" : "empty");
    AUTO_FREE char *names = importer_names();
    return error_new("%s is not a tare profile, nor in a format that tare imports (%s)",
                     input->name, names);
}
