/* A function's instructions, with the weight of each. */
#include "analysis/machine_code.h"
#include "analysis/resources.h"
#include "analysis/views/registry.h"
#include "analysis/views/subject.h"

#include <inttypes.h>

enum {
    FUNCTION_BYTE_LIMIT = 16 << 20,
    /* Shown after the last sample of a function whose size is unknown. */
    TRAILING_BYTES = 32,
};

/* A sampled frame that holds the subject. */
struct site {
    uint32_t frame;
    int64_t mapping;
    uint64_t address;
    uint64_t start, size; /* of the function that the code belongs to; 0 if unknown */
    bool is_leaf;         /* then an instruction starts at its address */
    bool is_inlined;
    const struct location *location; /* in the subject */
    const struct location *host;     /* in the frame's own function */
};

struct line {
    const char *heading, *file, *text;
    uint64_t address;
    uint32_t number;
};

struct listing {
    struct snapshot *snapshot;
    const struct request *request;
    struct report *report;
    VECTOR(struct site) sites;
    VECTOR(struct line) lines;
    struct grouping line_by_frame;
    struct interner texts;
    const char *heading; /* of the lines being added */
};

static void listing_free(struct listing *listing)
{
    vector_free(&listing->sites);
    vector_free(&listing->lines);
    grouping_free(&listing->line_by_frame);
    interner_free(&listing->texts);
}

static const char *keep(struct listing *listing, const char *text)
{
    return interned_text(&listing->texts, intern_text(&listing->texts, text ? text : "", NULL));
}

static int compare_sites(const void *left, const void *right)
{
    const struct site *a = left, *b = right;
    int order = COMPARE(a->mapping, b->mapping);
    order = order ? order : COMPARE(a->start, b->start);
    return order ? order : COMPARE(a->address, b->address);
}

static void locate_site(const struct code *code, const bool *marks, struct site *site)
{
    struct code_frame run = code->frames.items[site->frame];
    site->host = &code->locations.items[code->inlines.items[run.first]];
    site->is_inlined = !marks[site->host->function];
    for (uint32_t i = run.first; i < run.first + run.count; i++) {
        const struct location *location = &code->locations.items[code->inlines.items[i]];
        if (marks[location->function])
            site->location = location;
    }
}

static struct error *find_sites(struct listing *listing, const struct subject *subject)
{
    const struct callsites *callsites = &listing->snapshot->callsites;
    const struct code *code = &callsites->code;
    struct grouping *frames = &listing->line_by_frame;
    *frames = (struct grouping){GROUP_FRAMES, mem_alloc(code->frames.count, sizeof(uint32_t)),
                                code->frames.count};
    for (uint32_t i = 0; i < code->frames.count; i++)
        frames->groups[i] = code_frame_is_marked(code, i, subject->marks) ? i : ID_NONE;
    AUTO_FREE struct tally *tallies = tally_groups(callsites, subject->selection.weights, frames);
    memset(frames->groups, 0xff, code->frames.count * sizeof(uint32_t));

    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(listing->snapshot->db, analysis_frame_addresses_sql, &row));
    while (sql_next_row(row, &error)) {
        struct site site = {
            .mapping = sqlite3_column_int64(row, 1),
            .address = (uint64_t)sqlite3_column_int64(row, 2),
            .start = (uint64_t)sqlite3_column_int64(row, 3),
            .size = (uint64_t)sqlite3_column_int64(row, 4),
        };
        TRY(column_id(row, 0, "frame", code->frames.count, &site.frame));
        if (!tallies[site.frame].is_reached)
            continue;
        bool has_start = sqlite3_column_type(row, 3) != SQLITE_NULL;
        if (!has_start || site.address - site.start >= FUNCTION_BYTE_LIMIT ||
            site.start > UINT64_MAX - 2 * (uint64_t)FUNCTION_BYTE_LIMIT)
            site.start = site.size = 0;
        else if (site.size == 0 || site.size > FUNCTION_BYTE_LIMIT ||
                 site.address - site.start >= site.size)
            site.size = site.address - site.start + TRAILING_BYTES;
        site.is_leaf = tallies[site.frame].self != 0;
        locate_site(code, subject->marks, &site);
        vector_push(&listing->sites, site);
    }
    vector_sort(&listing->sites, compare_sites);
    return error;
}

/* Adds a line, and gives it the sites from `*site` up to the address `last`. The line number in
 * the profile wins over the one that the binary has now. */
static void add_line(struct listing *listing, struct line line, uint64_t last,
                     const struct site **site, const struct site *end)
{
    for (; *site < end && (*site)->address <= last; (*site)++) {
        listing->line_by_frame.groups[(*site)->frame] = (uint32_t)listing->lines.count;
        const struct location *location = (*site)->location;
        if (location->line) {
            line.file = code_text(&listing->snapshot->callsites.code, location->file);
            line.number = location->line;
        }
    }
    line.heading = listing->heading;
    vector_push(&listing->lines, line);
}

/* Lists the function that the sites are in. Of one into which the subject is inlined, it lists the
 * subject's part. Returns the first site that it found no instruction for. */
static const struct site *list_instructions(struct listing *listing, struct machine_code *code,
                                            const struct site *site, const struct site *end)
{
    uint64_t address = site->start, stop = site->start;
    for (const struct site *each = site; each < end; each++)
        stop = GREATEST(stop, each->start + each->size);
    bool is_inlined = site->is_inlined;
    const struct site *next_leaf = site;
    struct instruction instruction;
    for (; address < stop; address += instruction.size) {
        /* After bytes that it cannot decode, this brings the decoder back into step. */
        while (next_leaf < end && (!next_leaf->is_leaf || next_leaf->address <= address))
            next_leaf++;
        if (!machine_code_decode(code, address, next_leaf < end ? next_leaf->address : stop,
                                 &instruction))
            break;
        struct source_function source;
        bool is_subject = machine_code_line(code, address, listing->request->function, &source);
        uint64_t last = address + instruction.size - 1;
        if (is_inlined && !is_subject && !(site < end && site->address <= last))
            continue;
        struct line line = {
            .address = address,
            .text = keep(listing, instruction.text),
            .file = keep(listing, source.file),
            .number = source.line,
        };
        add_line(listing, line, last, &site, end);
    }
    return site;
}

/* The sites are in one function. `code` is NULL if its binary cannot be read. */
static void list_function(struct listing *listing, struct machine_code *code,
                          const struct site *site, const struct site *end)
{
    const struct code *names = &listing->snapshot->callsites.code;
    AUTO_FREE char *heading = mem_printf(
        "%s%s at 0x%" PRIx64 " in %s", site->is_inlined ? "inlined into " : "",
        code_function_name(names, site->host->function), site->size ? site->start : site->address,
        code_library_name(names, site->host->function));
    listing->heading = keep(listing, heading);
    if (code && site->size)
        site = list_instructions(listing, code, site, end);
    while (site < end) {
        struct line line = {.address = site->address};
        struct instruction instruction;
        if (code && site->is_leaf &&
            machine_code_decode(code, site->address, UINT64_MAX, &instruction))
            line.text = keep(listing, instruction.text);
        add_line(listing, line, site->address, &site, end);
    }
}

static void list_mapping(struct listing *listing, const struct site *first, const struct site *end)
{
    const struct request *request = listing->request;
    AUTO_VECTOR string_list folders = {0};
    VECTOR_EACH (folder, &request->binary_folders)
        vector_push(&folders, *folder);
    vector_push(&folders, NULL);
    AUTO(machine_code_close) struct machine_code code = {0};
    struct error *error = machine_code_open(listing->snapshot->db, first->mapping, folders.items,
                                            request->syntax == ASM_SYNTAX_INTEL, &code);
    if (error)
        report_remark(listing->report, REMARK_WARNING, "only addresses are shown for %s: %s",
                      code_library_name(&listing->snapshot->callsites.code, first->host->function),
                      error->message);
    for (const struct site *next = first; first < end; first = next) {
        while (next < end && next->start == first->start)
            next++;
        list_function(listing, error ? NULL : &code, first, next);
    }
    error_free(error);
}

static void add_rows(struct listing *listing, const struct selection *selection)
{
    listing->line_by_frame.count = listing->lines.count;
    AUTO_FREE struct tally *tallies =
        tally_groups(&listing->snapshot->callsites, selection->weights, &listing->line_by_frame);
    struct table *table = &listing->report->table;
    for (size_t i = 0; i < listing->lines.count; i++) {
        const struct line *line = &listing->lines.items[i];
        char address[24];
        snprintf(address, sizeof address, "0x%" PRIx64, line->address);
        table_weights(table, tallies[i].self, tallies[i].total, selection->total);
        table_text(table, line->heading);
        table_text(table, line->file);
        table_positive(table, line->number);
        table_text(table, address);
        table_text(table, line->text);
    }
}

static struct error *run(struct snapshot *snapshot, const struct request *request,
                         struct report *report)
{
    static const struct column columns[] = {
        {"code", COLUMN_HEADING, NULL},     {"file", COLUMN_PATH, "line"},
        {"line", COLUMN_LINE, NULL},        {"address", COLUMN_PLAIN, NULL},
        {"instruction", COLUMN_CODE, NULL},
    };
    table_add_weight_columns(&report->table);
    table_add_columns(&report->table, columns, COUNT_OF(columns));
    AUTO(subject_free) struct subject subject = {0};
    TRY(subject_find(snapshot, request, report, &subject));
    if (snapshot->has_other_callsites)
        return error_usage("the classes of a heap graph have no instructions");
    if (!subject.tally.is_reached)
        return NULL;

    AUTO(listing_free)
    struct listing listing = {.snapshot = snapshot, .request = request, .report = report};
    TRY(find_sites(&listing, &subject));
    const struct site *sites = listing.sites.items;
    for (size_t first = 0, end = 0; first < listing.sites.count; first = end) {
        while (end < listing.sites.count && sites[end].mapping == sites[first].mapping)
            end++;
        list_mapping(&listing, &sites[first], &sites[end]);
    }
    add_rows(&listing, &subject.selection);
    return NULL;
}

const struct analysis asm_analysis = {
    .name = "asm",
    .operand = "NAME",
    .summary = "the instructions of a function, with the share of each",
    .settings = {"search", "syntax"},
    .takes_labels = true,
    .run = run,
};
