#include "store/smaps.h"

#include "base/text.h"
#include "store/resources.h"

/* 256 TiB. No sum of as many such figures as fit in memory overflows. */
#define LARGEST_AMOUNT (INT64_C(1) << 38)

static const char *const kind_names[MEMORY_KINDS] = {
    [MEMORY_HEAP] = "heap",     [MEMORY_STACK] = "stack",         [MEMORY_FILE] = "file",
    [MEMORY_SHARED] = "shared", [MEMORY_ANONYMOUS] = "anonymous", [MEMORY_TARE] = "tare"};

struct smaps_row smaps_row_new(void)
{
    struct smaps_row row = {.mappings = 1, .file_offset = NO_NUMBER, .inode = NO_NUMBER};
    for (int figure = 0; figure < SMAPS_FIGURES; figure++)
        row.figures[figure] = NO_NUMBER;
    return row;
}

static int64_t plausible(int64_t amount)
{
    return amount > 0 && amount <= LARGEST_AMOUNT ? amount : 0;
}

int64_t smaps_amount(const struct smaps_row *row, enum smaps_figure figure)
{
    if (figure != SMAPS_RSS || row->figures[SMAPS_RSS] != NO_NUMBER)
        return plausible(row->figures[figure]);
    int64_t sum = 0;
    for (int part = SMAPS_SHARED_CLEAN; part <= SMAPS_PRIVATE_DIRTY; part++)
        sum += plausible(row->figures[part]);
    return plausible(sum);
}

enum memory_kind smaps_kind_by_name(const struct smaps_row *row)
{
    static const struct {
        const char *start;
        enum memory_kind kind;
    } names[] = {
        {"[heap]", MEMORY_HEAP},
        {"[anon: glibc: malloc", MEMORY_HEAP},
        {"[anon:libc_malloc", MEMORY_HEAP},
        {"[anon:scudo:", MEMORY_HEAP},
        {"[stack", MEMORY_STACK},
        {"[anon: glibc: pthread stack", MEMORY_STACK},
        {"[anon:stack_and_tls", MEMORY_STACK},
        {"[anon_shmem:", MEMORY_SHARED},
        {"/SYSV", MEMORY_SHARED},
        {"/dev/shm/", MEMORY_SHARED},
        {"/dev/ashmem", MEMORY_SHARED},
        {"/dev/zero (deleted)", MEMORY_SHARED},
        {"/dev/zero", MEMORY_ANONYMOUS},
        {"/anon_hugepage", MEMORY_ANONYMOUS},
        {"/memfd:", MEMORY_SHARED},
        {"/", MEMORY_FILE},
        {"[vdso]", MEMORY_FILE},
    };
    for (size_t i = 0; row->path && i < COUNT_OF(names); i++) {
        if (starts_with(row->path, names[i].start))
            return names[i].kind;
    }
    return row->protection & SMAPS_SHARED ? MEMORY_SHARED : MEMORY_ANONYMOUS;
}

struct memory_snapshot smaps_total(const smaps_rows *rows)
{
    struct memory_snapshot total = {
        .reason = "import", .watermark_kb = NO_NUMBER, .live_kb = NO_NUMBER};
    VECTOR_EACH (row, rows) {
        int64_t resident = smaps_amount(row, SMAPS_RSS), copied = 0;
        /* A page of a file that the process has written to privately is the file's no more. */
        if (row->kind == MEMORY_FILE || row->kind == MEMORY_SHARED)
            copied = LEAST(smaps_amount(row, SMAPS_ANONYMOUS), resident);
        total.kb[row->kind] += resident - copied;
        total.kb[MEMORY_ANONYMOUS] += copied;
        total.mappings += row->mappings;
        total.swap_kb += smaps_amount(row, SMAPS_SWAP);
        total.hugetlb_kb +=
            smaps_amount(row, SMAPS_SHARED_HUGETLB) + smaps_amount(row, SMAPS_PRIVATE_HUGETLB);
    }
    return total;
}

int64_t memory_snapshot_rss(const struct memory_snapshot *snapshot)
{
    int64_t sum = 0;
    for (int kind = 0; kind < MEMORY_KINDS; kind++)
        sum += snapshot->kb[kind];
    return sum;
}

static int lower_first(const void *left, const void *right)
{
    const struct smaps_row *a = left, *b = right;
    return COMPARE(a->start, b->start);
}

static int larger_first(const void *left, const void *right)
{
    int64_t a = smaps_amount(left, SMAPS_RSS) + smaps_amount(left, SMAPS_SWAP);
    int64_t b = smaps_amount(right, SMAPS_RSS) + smaps_amount(right, SMAPS_SWAP);
    return a != b ? COMPARE(b, a) : lower_first(left, right);
}

static void add_row_to(struct smaps_row *sum, const struct smaps_row *row)
{
    sum->mappings += row->mappings;
    for (int figure = 0; figure < SMAPS_AMOUNTS; figure++) {
        if (row->figures[figure] != NO_NUMBER)
            sum->figures[figure] = GREATEST(sum->figures[figure], 0) + smaps_amount(row, figure);
    }
}

void smaps_fold(smaps_rows *rows, size_t most)
{
    if (rows->count <= most)
        return;
    vector_sort(rows, larger_first);
    struct smaps_row sums[MEMORY_KINDS];
    for (int kind = 0; kind < MEMORY_KINDS; kind++) {
        sums[kind] = smaps_row_new();
        sums[kind].kind = kind;
        sums[kind].mappings = 0;
        sums[kind].path = "[smaller mappings]";
    }
    for (size_t i = most; i < rows->count; i++)
        add_row_to(&sums[rows->items[i].kind], &rows->items[i]);
    rows->count = most;
    vector_sort(rows, lower_first);
    for (int kind = 0; kind < MEMORY_KINDS; kind++) {
        if (sums[kind].mappings > 0)
            vector_push(rows, sums[kind]);
    }
}

static void add_mapping(struct catalog *catalog, const struct smaps_row *row)
{
    enum { DESCRIPTIONS = 16 };
    struct value values[DESCRIPTIONS + SMAPS_FIGURES] = {
        text_value(kind_names[row->kind]),
        number_value(row->mappings),
        text_value(row->path),
        text_value(row->file_name),
        number_value(row->start == (uint64_t)NO_NUMBER ? 0 : (int64_t)row->start),
        number_value(row->end ? (int64_t)row->end : NO_NUMBER),
        text_value(row->permissions),
        number_value(row->protection),
        number_value(row->file_offset),
        text_value(row->device),
        number_value(row->inode),
        number_value(row->module_timestamp == NO_NUMBER ? 0 : row->module_timestamp),
        text_value(row->module_debugid),
        text_value(row->module_debug_path),
        text_value(row->vm_flags),
        text_value(row->other_lines),
    };
    for (int figure = 0; figure < SMAPS_FIGURES; figure++)
        values[DESCRIPTIONS + figure] = number_value(row->figures[figure]);
    catalog_add_row(catalog, store_add_smaps_mapping_sql, values, COUNT_OF(values));
}

void smaps_add_snapshot(struct catalog *catalog, const struct memory_snapshot *snapshot,
                        const smaps_rows *rows)
{
    const int64_t *kb = snapshot->kb;
    catalog_add_row(
        catalog, store_add_memory_snapshot_sql,
        VALUES(id_value(snapshot->process_id), number_value(snapshot->ts),
               text_value(snapshot->reason), number_value(snapshot->mappings),
               number_value(snapshot->watermark_kb), number_value(snapshot->swap_kb),
               number_value(snapshot->hugetlb_kb), number_value(memory_snapshot_rss(snapshot)),
               number_value(kb[MEMORY_HEAP]), number_value(kb[MEMORY_STACK]),
               number_value(kb[MEMORY_FILE]), number_value(kb[MEMORY_SHARED]),
               number_value(kb[MEMORY_ANONYMOUS]), number_value(kb[MEMORY_TARE]),
               number_value(snapshot->live_kb), number_value(snapshot->live_is_estimate),
               number_value(snapshot->live_is_partial)));
    for (size_t i = 0; rows && i < rows->count; i++)
        add_mapping(catalog, &rows->items[i]);
}
