/* A function's lines, with the weight of each. */
#include "analysis/source_file.h"
#include "analysis/views/registry.h"
#include "analysis/views/subject.h"

enum { USUAL_CONTEXT = 5 };

struct hot_line {
    const char *file;
    uint32_t line;
    int64_t self, total;
    uint32_t library;
};

typedef VECTOR(struct hot_line) hot_lines;

struct listing {
    struct snapshot *snapshot;
    const struct request *request;
    struct report *report;
    int64_t whole;
};

static int compare_lines(const void *left, const void *right)
{
    const struct hot_line *a = left, *b = right;
    int order = COMPARE(!*a->file, !*b->file);
    order = order ? order : strcmp(a->file, b->file);
    return order ? order : COMPARE(a->line, b->line);
}

/* The same line may be in several binaries. */
static void find_hot_lines(const struct callsites *callsites, const struct subject *subject,
                           hot_lines *lines)
{
    const struct code *code = &callsites->code;
    AUTO(grouping_free) struct grouping grouping = grouping_by_location(code);
    AUTO(map_free) struct map first_locations = {0};
    for (uint32_t i = 0; i < code->locations.count; i++) {
        const struct location *location = &code->locations.items[i];
        grouping.groups[i] = ID_NONE;
        if (!subject->marks[location->function])
            continue;
        bool is_new;
        union map_value *first =
            map_insert(&first_locations, map_pair(location->file, location->line), &is_new);
        if (is_new)
            first->number = i;
        grouping.groups[i] = (uint32_t)first->number;
    }
    AUTO_FREE struct tally *tallies =
        tally_groups(callsites, subject->selection.weights, &grouping);
    for (uint32_t i = 0; i < code->locations.count; i++) {
        const struct location *location = &code->locations.items[i];
        if (tallies[i].is_reached)
            vector_push(lines,
                        {code_text(code, location->file), location->line, tallies[i].self,
                         tallies[i].total, code->functions.items[location->function].library});
    }
    vector_sort(lines, compare_lines);
}

static void add_row(const struct listing *listing, const struct source_file *file,
                    struct hot_line line)
{
    struct table *table = &listing->report->table;
    table_weights(table, line.self, line.total, listing->whole);
    table_text(table, line.file);
    table_positive(table, line.line);
    if (line.line == 0 || line.line > file->lines.count) {
        table_null(table);
        return;
    }
    const char *text = file->lines.items[line.line - 1];
    table_bytes(table, text, strlen(text));
}

static struct error *warn_if_edited(const struct listing *listing, const struct source_file *file,
                                    const struct hot_line *last)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    bool has_row;
    TRY(sql_prepare(listing->snapshot->db, "SELECT max(file_mtime_ns) FROM mapping WHERE path = ?",
                    &row));
    sqlite3_bind_text(row, 1, code_text(&listing->snapshot->callsites.code, last->library), -1,
                      SQLITE_STATIC);
    TRY(sql_step(row, &has_row));
    int64_t built_ns = sqlite3_column_int64(row, 0);
    if (last->line > file->lines.count)
        report_remark(listing->report, REMARK_WARNING,
                      "%s has no line %u: it is not the file that the program was built from",
                      file->path, last->line);
    else if (built_ns > 0 && file->modified_ns > built_ns)
        report_remark(listing->report, REMARK_WARNING,
                      "%s is newer than the program, so its lines may have moved", file->path);
    return NULL;
}

static struct error *read_text(const struct listing *listing, const struct hot_line *last,
                               struct source_file *file)
{
    if (!*last->file) {
        report_remark(listing->report, REMARK_WARNING,
                      "'%s' has code with no line information: build with -g, or install its "
                      "debug file and run tare symbolize",
                      listing->request->function);
        return NULL;
    }
    const char *folder;
    TRY(snapshot_metadata(listing->snapshot, "cwd", &folder));
    struct error *error = source_file_read(last->file, &listing->request->source_maps,
                                           listing->request->source_roots, folder, file);
    if (!error)
        return warn_if_edited(listing, file, last);
    report_remark(listing->report, REMARK_WARNING, "%s; --source-map OLD=NEW says where it is now",
                  error->message);
    error_free(error);
    return NULL;
}

/* `lines` are of one file, in order. */
static struct error *list_file(const struct listing *listing, const struct hot_line *lines,
                               size_t count)
{
    AUTO(source_file_free) struct source_file file = {0};
    TRY(read_text(listing, &lines[count - 1], &file));
    int64_t context = listing->request->context;
    context = context == REQUEST_USUAL ? USUAL_CONTEXT : context;
    int64_t next = 1, last_of_file = (int64_t)file.lines.count;
    for (size_t i = 0; i < count; i++) {
        int64_t line = lines[i].line;
        for (next = GREATEST(next, line - context); next < line && line <= last_of_file; next++)
            add_row(listing, &file, (struct hot_line){.file = lines->file, .line = (uint32_t)next});
        add_row(listing, &file, lines[i]);
        int64_t last = line ? LEAST(line + context, last_of_file) : 0;
        if (i + 1 < count)
            last = LEAST(last, (int64_t)lines[i + 1].line - 1);
        for (next = line + 1; next <= last; next++)
            add_row(listing, &file, (struct hot_line){.file = lines->file, .line = (uint32_t)next});
    }
    return NULL;
}

static struct error *run(struct snapshot *snapshot, const struct request *request,
                         struct report *report)
{
    static const struct column columns[] = {
        {"file", COLUMN_HEADING, NULL},
        {"line", COLUMN_SEQUENCE, NULL},
        {"text", COLUMN_CODE, "source"},
    };
    table_add_weight_columns(&report->table);
    table_add_columns(&report->table, columns, COUNT_OF(columns));
    AUTO(subject_free) struct subject subject = {0};
    TRY(subject_find(snapshot, request, report, &subject));
    if (!subject.tally.is_reached)
        return NULL;

    AUTO_VECTOR hot_lines lines = {0};
    find_hot_lines(&snapshot->callsites, &subject, &lines);
    struct listing listing = {snapshot, request, report, subject.selection.total};
    for (size_t first = 0, end = 0; first < lines.count; first = end) {
        while (end < lines.count && lines.items[end].file == lines.items[first].file)
            end++;
        TRY(list_file(&listing, &lines.items[first], end - first));
    }
    return NULL;
}

const struct analysis source_analysis = {
    .name = "source",
    .operand = "NAME",
    .summary = "the lines of a function, with the share of each",
    .settings = {"source-map", "context"},
    .takes_labels = true,
    .run = run,
};
