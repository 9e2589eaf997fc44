/* The layouts are those of runtime/symtab.go and runtime/runtime2.go. */
#include "symbols/go_table.h"

#include "symbols/go_module.h"
#include "symbols/section.h"

#include <fcntl.h>

enum {
    FLAG_TOP_FRAME = 1,
    FLAG_WRITES_SP = 2,
    INLINE_INDEX_TABLE = 2, /* PCDATA_InlTreeIndex */
    INLINE_TREE_DATA = 3,   /* FUNCDATA_InlTree */
    DEEPEST_INLINING = 256,
};

struct go_table {
    struct go_module module;
    struct binary_bytes bytes;
    uint8_t instruction_size;
    size_t function_count;
    struct cursor names, unit_files, file_names, value_tables, functions;
    int fd;
    struct section *function_data;
    VECTOR(struct source_function) found;
};

struct go_function {
    uint64_t start, size;
    uint32_t name, first_file;
    uint32_t sp_table, file_table, line_table, inline_index_table; /* 0 for none */
    uint32_t inline_tree;                                          /* UINT32_MAX for none */
    uint8_t flags;
};

static struct cursor from_offset(struct cursor cursor, uint64_t offset)
{
    cursor_skip(&cursor, offset);
    return cursor;
}

static uint32_t u32_at(struct cursor cursor, uint64_t index)
{
    cursor_skip(&cursor, 4 * index);
    return cursor_u32(&cursor);
}

static const char *string_at(struct cursor cursor, uint64_t offset)
{
    cursor_skip(&cursor, offset);
    const char *text = cursor_string(&cursor);
    return text[0] ? text : NULL;
}

static bool read_header(struct go_table *table)
{
    struct cursor all = cursor_over(table->bytes.bytes, table->bytes.size);
    struct cursor header = from_offset(all, 6);
    table->instruction_size = cursor_u8(&header);
    size_t word = cursor_u8(&header);
    table->function_count = cursor_uint(&header, word);
    cursor_skip(&header, 2 * word); /* the number of files, and once the start of the text */
    table->names = from_offset(all, cursor_uint(&header, word));
    table->unit_files = from_offset(all, cursor_uint(&header, word));
    table->file_names = from_offset(all, cursor_uint(&header, word));
    table->value_tables = from_offset(all, cursor_uint(&header, word));
    table->functions = from_offset(all, cursor_uint(&header, word));
    return !header.failed && table->function_count < cursor_left(&table->functions) / 8;
}

struct go_table *go_table_open(const struct binary *binary)
{
    struct go_module module;
    if (!go_module_find(binary, &module))
        return NULL;
    struct go_table *table = NEW(struct go_table);
    table->module = module;
    table->fd = fcntl(binary->fd, F_DUPFD_CLOEXEC, 0);
    if (!binary_copy(binary, module.table, module.table_size, &table->bytes) ||
        !read_header(table)) {
        go_table_close(table);
        return NULL;
    }
    struct binary with_own_fd = *binary;
    with_own_fd.fd = table->fd;
    table->function_data = section_open_range(&with_own_fd, module.function_data, UINT64_MAX);
    return table;
}

void go_table_close(struct go_table *table)
{
    if (!table)
        return;
    section_close(table->function_data);
    cleanup_descriptor(&table->fd);
    binary_bytes_free(&table->bytes);
    vector_free(&table->found);
    free(table);
}

static bool find_function(const struct go_table *table, uint64_t address,
                          struct go_function *function)
{
    /* Pairs of a start and the offset of a record; one more start ends the last function. */
    uint64_t offset = address - table->module.text;
    size_t index =
        BISECT(i, 1, table->function_count, u32_at(table->functions, 2 * i) <= offset) - 1;
    uint32_t start = u32_at(table->functions, 2 * index);
    uint32_t end = u32_at(table->functions, 2 * index + 2);
    if (offset < start || offset >= end)
        return false;
    *function = (struct go_function){.start = table->module.text + start, .size = end - start};

    struct cursor record = from_offset(table->functions, u32_at(table->functions, 2 * index + 1));
    cursor_u32(&record); /* the start again */
    function->name = cursor_u32(&record);
    cursor_skip(&record, 8); /* the size of the arguments, and deferreturn */
    function->sp_table = cursor_u32(&record);
    function->file_table = cursor_u32(&record);
    function->line_table = cursor_u32(&record);
    uint64_t table_count = cursor_u32(&record);
    function->first_file = cursor_u32(&record);
    cursor_skip(&record, table->module.is_since_1_20 ? 5 : 1); /* the first line, and funcID */
    function->flags = cursor_u8(&record);
    cursor_u8(&record);
    uint8_t data_count = cursor_u8(&record);
    if (table_count > INLINE_INDEX_TABLE)
        function->inline_index_table = u32_at(record, INLINE_INDEX_TABLE);
    function->inline_tree =
        data_count > INLINE_TREE_DATA ? u32_at(record, table_count + INLINE_TREE_DATA) : UINT32_MAX;
    return !record.failed;
}

/* A table is pairs of a change in the value and a length of code. Gives -1 if it ends before. */
static int32_t value_at(const struct go_table *table, uint32_t value_table, uint64_t offset)
{
    struct cursor pairs = from_offset(table->value_tables, value_table);
    uint32_t value = UINT32_MAX;
    for (uint64_t end = 0; value_table != 0;) {
        uint32_t change = (uint32_t)cursor_uleb(&pairs);
        if (pairs.failed || (change == 0 && end > 0))
            break;
        value += change >> 1 ^ -(change & 1);
        end += cursor_uleb(&pairs) * table->instruction_size;
        if (offset < end)
            return (int32_t)value;
    }
    return -1;
}

bool go_table_frame(const struct go_table *table, uint64_t address, struct go_frame *frame)
{
    struct go_function function;
    if (!find_function(table, address, &function))
        return false;
    int32_t delta = value_at(table, function.sp_table, address - function.start);
    *frame = (struct go_frame){.function_start = function.start,
                               .function_size = function.size,
                               .sp_delta = (uint32_t)delta,
                               .is_top_frame = function.flags & FLAG_TOP_FRAME,
                               .writes_sp = function.flags & FLAG_WRITES_SP};
    return delta >= 0;
}

static void add_place(struct go_table *table, const struct go_function *function, uint32_t name,
                      uint64_t offset)
{
    int32_t file = value_at(table, function->file_table, offset);
    int32_t line = value_at(table, function->line_table, offset);
    struct source_function place = {.name = string_at(table->names, name),
                                    .line = line > 0 ? (uint32_t)line : 0};
    if (file >= 0)
        place.file = string_at(table->file_names,
                               u32_at(table->unit_files, function->first_file + (uint64_t)file));
    vector_push(&table->found, place);
}

/* Adds the inlined call at `*offset`, and moves that to an instruction of the line that made it. */
static bool add_inlined_call(struct go_table *table, const struct go_function *function,
                             uint64_t *offset)
{
    int32_t index = value_at(table, function->inline_index_table, *offset);
    if (index < 0 || function->inline_tree == UINT32_MAX)
        return false;
    uint64_t size = table->module.is_since_1_20 ? 16 : 20;
    struct cursor call =
        section_view(table->function_data, function->inline_tree + (uint64_t)index * size, size);
    cursor_skip(&call, table->module.is_since_1_20 ? 4 : 12);
    uint32_t name = cursor_u32(&call);
    uint32_t caller = cursor_u32(&call);
    /* Callers come first in the tree. If not, this is no layout that is known here. */
    if (call.failed || caller >= function->size ||
        value_at(table, function->inline_index_table, caller) >= index)
        return false;
    add_place(table, function, name, *offset);
    *offset = caller;
    return true;
}

bool go_table_lookup(struct go_table *table, uint64_t address, struct symbol_info *info)
{
    struct go_function function;
    if (!find_function(table, address, &function))
        return false;
    uint64_t offset = address - function.start;
    const char *name = string_at(table->names, function.name);
    if (!name || value_at(table, function.line_table, offset) < 0)
        return false;
    table->found.count = 0;
    while (table->found.count < DEEPEST_INLINING && add_inlined_call(table, &function, &offset))
        continue;
    add_place(table, &function, function.name, offset);
    *info = (struct symbol_info){.linkage_name = name,
                                 .function_start = function.start,
                                 .function_size = function.size,
                                 .functions = table->found.items,
                                 .function_count = table->found.count};
    return true;
}
