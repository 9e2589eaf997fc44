/* The format is tools/perf/Documentation/jitdump-specification.txt of Linux. */
#include "base/utf8.h"
#include "symbols/jit/jit_file.h"

enum {
    MAGIC = 0x4a695444,
    FILE_HEADER_SIZE = 40,
    RECORD_HEADER_SIZE = 16,
    FLAG_ARCH_TIMESTAMP = 1,
    LONGEST_LOAD = 64 * 1024, /* without the code itself, which is not read */
    LONGEST_LINE_TABLE = 64 * 1024 * 1024,
    SHORTEST_LINE_ENTRY = 17,
    ELF_HEADER_SIZE = 0x40,
    GARBLED_BYTES = 16,
    LARGEST_CODE = 1 << 28,
};

enum record_kind {
    CODE_LOAD,
    CODE_MOVE,
    CODE_DEBUG_INFO,
};

struct line_list {
    size_t count;
    struct jit_line lines[];
};

static void abandon(struct jit_file *file, const char *cause)
{
    jit_file_skip(file, cause);
    file->is_abandoned = true;
}

static bool read_file_header(struct jit_file *file)
{
    struct cursor header = jit_file_peek(file, FILE_HEADER_SIZE);
    uint32_t magic = cursor_u32(&header);
    cursor_u32(&header); /* the version */
    uint32_t size = cursor_u32(&header);
    cursor_skip(&header, 20); /* the machine, padding, pid and time */
    file->has_foreign_clock = cursor_u64(&header) & FLAG_ARCH_TIMESTAMP;
    if (header.failed)
        return false;
    if (magic != MAGIC || size < FILE_HEADER_SIZE)
        abandon(file, "this is not a jitdump file");
    else
        file->offset = size;
    return !file->is_abandoned;
}

static bool is_text(const char *bytes, size_t size)
{
    for (size_t at = 0; at < size;) {
        uint32_t code = 0;
        at += utf8_decode(bytes + at, size - at, &code);
        if (code == UTF8_INVALID || code < ' ')
            return false;
    }
    return true;
}

/* Where the ":LINE" or ":LINE:COLUMN" at the end of a name begins, or NULL. */
static const char *position_in(const char *name)
{
    const char *last = strrchr(name, ':');
    const char *before = last ? memrchr(name, ':', (size_t)(last - name)) : NULL;
    return before && before + 1 + strspn(before + 1, "0123456789") == last ? before : last;
}

/* Node 18 and 20 free a file's name before they write it, which garbles the first bytes. The name
 * of the code ends in the file and a position, so most often it can be had from there. Else gives
 * NULL. */
static const char *mend_file_name(struct jit_file *file, const struct jit_line *line,
                                  const char *code_name)
{
    size_t size = line->file_size;
    if (!line->file || is_text(line->file, size))
        return line->file;
    const char *end = position_in(code_name);
    size_t intact = size > GARBLED_BYTES ? size - GARBLED_BYTES : 0;
    if (!end || (size_t)(end - code_name) <= size || *(end - size - 1) != ' ' ||
        memcmp(end - intact, line->file + size - intact, intact) != 0)
        return NULL;
    return jit_file_keep(file, end - size, size);
}

static void attach_lines(struct jit_file *file, struct line_list *list, struct jit_code *code)
{
    const char *written = NULL;
    const char *mended = NULL;
    for (struct jit_line *line = list->lines; line < list->lines + list->count; line++) {
        if (line->file != written)
            mended = mend_file_name(file, line, code->name);
        written = line->file;
        line->file = mended;
        line->line = mended ? line->line : 0;
    }
    code->lines = list->lines;
    code->line_count = list->count;
}

static bool read_load(struct jit_file *file, struct cursor *record, int64_t time)
{
    struct jit_code code = {.time = time};
    cursor_skip(record, 16); /* the pid, tid and virtual address */
    code.start = cursor_u64(record);
    code.size = cursor_u64(record);
    cursor_u64(record); /* the index */
    const char *name = cursor_string(record);
    if (record->failed)
        return false;
    code.name = jit_file_keep(file, name, strlen(name));
    struct line_list *list = map_pointer(&file->lines_by_address, code.start);
    if (list) {
        attach_lines(file, list, &code);
        map_remove(&file->lines_by_address, code.start);
    }
    jit_file_add_code(file, &code);
    return true;
}

static bool read_move(struct jit_file *file, struct cursor *record, int64_t time)
{
    cursor_skip(record, 16); /* the pid, tid and virtual address */
    uint32_t number = code_index_find(&file->index, cursor_u64(record), INT64_MAX);
    if (number == 0)
        return false;
    struct jit_code code = file->index.pieces.items[number - 1];
    code.time = time;
    code.start = cursor_u64(record);
    code.size = cursor_u64(record);
    if (!record->failed)
        jit_file_add_code(file, &code);
    return !record->failed;
}

static int compare_offsets(const void *left, const void *right)
{
    const struct jit_line *a = left;
    const struct jit_line *b = right;
    return COMPARE(a->offset, b->offset);
}

/* A garbled name may hold NUL bytes, so a name ends only where the next entry or the padding
 * begins. Returns its size. */
static size_t skip_file_name(struct cursor *record, uint64_t code_start, bool is_last)
{
    size_t start = record->at;
    cursor_string(record);
    size_t end = record->at;
    while (!record->failed && record->at - start <= GARBLED_BYTES) {
        struct cursor next = *record;
        if (is_last ? cursor_left(record) == 0 : cursor_u64(&next) - code_start < LARGEST_CODE)
            break;
        if (cursor_string(record)[0] || !is_last)
            end = record->at;
    }
    return record->failed ? 0 : end - start - 1;
}

static bool read_lines(struct jit_file *file, struct cursor *record)
{
    uint64_t start = cursor_u64(record);
    uint64_t count = cursor_u64(record);
    if (record->failed || count > cursor_left(record) / SHORTEST_LINE_ENTRY)
        return false;
    struct line_list *list =
        arena_alloc(&file->strings.arena, sizeof *list + count * sizeof *list->lines);
    list->count = count;
    const char *source = NULL;
    size_t source_size = 0;
    bool is_sorted = true;
    for (size_t i = 0; i < count; i++) {
        struct jit_line *line = &list->lines[i];
        line->offset = (uint32_t)(cursor_u64(record) - start);
        line->line = cursor_u32(record);
        cursor_u32(record); /* the discriminator */
        const uint8_t *name = record->bytes + record->at;
        size_t size = skip_file_name(record, start, i + 1 == count);
        if (size != 1 || name[0] != 0xff) { /* which stands for the same name again */
            source = jit_file_keep(file, name, size);
            source_size = size;
        }
        line->file = source;
        line->file_size = source_size;
        is_sorted &= i == 0 || line[-1].offset <= line->offset;
    }
    if (record->failed)
        return false;
    if (!is_sorted)
        qsort(list->lines, count, sizeof *list->lines, compare_offsets);
    /* V8 and LLVM add the size of the ELF header that `perf inject` puts before the code. */
    if (count > 0 && list->lines[0].offset >= ELF_HEADER_SIZE)
        for (size_t i = 0; i < count; i++)
            list->lines[i].offset -= ELF_HEADER_SIZE;
    map_insert(&file->lines_by_address, start, NULL)->pointer = list;
    return true;
}

static bool read_record(struct jit_file *file, uint32_t kind, uint32_t size, int64_t time)
{
    if (kind > CODE_DEBUG_INFO)
        return true;
    size_t limit = kind == CODE_DEBUG_INFO ? LONGEST_LINE_TABLE : LONGEST_LOAD;
    struct cursor record = jit_file_peek(file, LEAST(size, limit));
    cursor_skip(&record, RECORD_HEADER_SIZE);
    if (kind == CODE_DEBUG_INFO)
        return read_lines(file, &record);
    return kind == CODE_LOAD ? read_load(file, &record, time) : read_move(file, &record, time);
}

void jit_dump_read(struct jit_file *file)
{
    if (file->is_abandoned || (file->offset == 0 && !read_file_header(file)))
        return;
    for (;;) {
        struct cursor header = jit_file_peek(file, RECORD_HEADER_SIZE);
        uint32_t kind = cursor_u32(&header);
        uint32_t size = cursor_u32(&header);
        int64_t time = (int64_t)cursor_u64(&header);
        if (header.failed || size > file->size - file->offset)
            return;
        if (size < RECORD_HEADER_SIZE) {
            abandon(file, "a record is shorter than its header, so the rest cannot be read");
            return;
        }
        if (!read_record(file, kind, size, file->has_foreign_clock ? file->untimed_since : time))
            jit_file_skip(file, "a record is malformed");
        file->offset += size;
    }
}
