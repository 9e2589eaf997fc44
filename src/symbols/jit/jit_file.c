#include "symbols/jit/jit_file.h"

#include "base/file.h"
#include "symbols/demangle.h"

#include <inttypes.h>

enum { READ_AHEAD = 128 * 1024 };

struct cursor jit_file_peek(struct jit_file *file, size_t size)
{
    uint64_t left = file->size > file->offset ? file->size - file->offset : 0;
    size = LEAST(size, left);
    if (size == 0)
        return cursor_over(NULL, 0);
    if (file->offset < file->window_offset ||
        file->offset + size > file->window_offset + file->window.count) {
        size_t wanted = size + READ_AHEAD < left ? size + READ_AHEAD : left;
        vector_reserve(&file->window, wanted);
        file->window_offset = file->offset;
        file->window.count =
            file_read_at(file->fd, file->offset, file->window.items, wanted) ? wanted : 0;
        if (file->window.count == 0)
            return cursor_over(NULL, 0);
    }
    return cursor_over(file->window.items + (file->offset - file->window_offset), size);
}

const char *jit_file_keep(struct jit_file *file, const void *text, size_t length)
{
    return interned_text(&file->strings, intern_bytes(&file->strings, text, length, NULL));
}

void jit_file_add_code(struct jit_file *file, struct jit_code *code)
{
    if (code->size == 0)
        return;
    if (code->size > UINT64_MAX - code->start) {
        jit_file_skip(file, "the code runs past the last address");
        return;
    }
    code->demangled =
        name_is_mangled(code->name) ? demangle_name(&file->strings.arena, code->name) : code->name;
    code_index_add(&file->index, code);
}

void jit_file_skip(struct jit_file *file, const char *cause)
{
    if (file->skipped++ > 0)
        return;
    bool has_lines = file->format == JIT_PERF_MAP;
    file->complaint = mem_printf("%s, %s %" PRIu64 ": %s", file->name, has_lines ? "line" : "byte",
                                 has_lines ? file->line_number : file->offset, cause);
}

static void add_copy(struct jit_file *file, struct jit_code code)
{
    code.name = jit_file_keep(file, code.name, strlen(code.name));
    struct jit_line *lines =
        arena_copy(&file->strings.arena, code.lines, code.line_count * sizeof *lines);
    for (size_t i = 0; i < code.line_count; i++) {
        if (lines[i].file)
            lines[i].file = jit_file_keep(file, lines[i].file, strlen(lines[i].file));
    }
    code.lines = lines;
    jit_file_add_code(file, &code);
}

void jit_file_forget_replaced(struct jit_file *file, int64_t time)
{
    enum { FEWEST_PIECES = 1024 };
    /* Lines that wait for their code are among the strings. */
    if (file->index.pieces.count < 2 * file->pieces_after_forgetting + FEWEST_PIECES ||
        file->lines_by_address.count > 0)
        return;
    AUTO(code_index_free) struct code_index old = file->index;
    struct interner old_strings = file->strings;
    file->index = (struct code_index){0};
    file->strings = (struct interner){0};
    VECTOR_EACH (code, &old.pieces) {
        uint32_t number = (uint32_t)(code - old.pieces.items) + 1;
        if (code->time > time || code_index_find(&old, code->start, time) == number)
            add_copy(file, *code);
    }
    interner_free(&old_strings);
    file->pieces_after_forgetting = file->index.pieces.count;
}

void jit_file_close(struct jit_file *file)
{
    cleanup_descriptor(&file->fd);
    free(file->name);
    free(file->complaint);
    vector_free(&file->window);
    code_index_free(&file->index);
    interner_free(&file->strings);
    map_free(&file->lines_by_address);
}
