/* A perf map is lines of "START SIZE NAME", with the numbers in hexadecimal. */
#include "symbols/jit/jit_file.h"
#include "symbols/text_fields.h"

#include <ctype.h>

enum { LONGEST_LINE = 64 * 1024 };

/* A JVM writes its whole map anew each time that it is asked for one. */
static bool is_known(const struct jit_file *file, const struct jit_code *code)
{
    uint32_t number = code_index_find(&file->index, code->start, INT64_MAX);
    const struct jit_code *known = number ? &file->index.pieces.items[number - 1] : NULL;
    return known && known->start == code->start && known->size == code->size &&
           known->name == code->name;
}

/* `*end` is the newline, which stops every scan of the line. */
static void read_line(struct jit_file *file, const char *line, const char *end)
{
    if (end - line >= 3 && memcmp(line, "\xef\xbb\xbf", 3) == 0)
        line += 3;
    while (line < end && isspace((unsigned char)*line))
        line++;
    while (end > line && isspace((unsigned char)end[-1]))
        end--;
    if (line == end)
        return;
    struct jit_code code = {.time = file->untimed_since};
    if (!take_hex_field(&line, &code.start) || !take_hex_field(&line, &code.size) || line >= end) {
        jit_file_skip(file, "expected a hexadecimal address and size, and a name");
        return;
    }
    code.name = jit_file_keep(file, line, (size_t)(end - line));
    if (!is_known(file, &code))
        jit_file_add_code(file, &code);
}

void perf_map_read(struct jit_file *file)
{
    for (;;) {
        struct cursor rest = jit_file_peek(file, LONGEST_LINE);
        const char *line = (const char *)rest.bytes;
        const char *end = line ? memchr(line, '\n', rest.size) : NULL;
        if (!end && rest.size < LONGEST_LINE)
            return;
        if (!file->is_in_long_line) {
            file->line_number++;
            if (end)
                read_line(file, line, end);
            else
                jit_file_skip(file, "the line is longer than 64 KiB");
        }
        file->is_in_long_line = !end;
        file->offset += end ? (size_t)(end - line) + 1 : rest.size;
    }
}
