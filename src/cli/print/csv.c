/* Rows as RFC 4180 has them. NULL is an empty field, and empty text is "". */
#include "base/utf8.h"
#include "cli/print/printer.h"
#include "cli/terminal.h"

#include <ctype.h>

/* Whether a spreadsheet would run it. Text that only starts like a formula, such as "-1.5e+3",
 * "-bash" or "--sampler timer", can call nothing and is left alone. */
static bool is_formula(const char *text, size_t size)
{
    const char *start = text + strspn(text, " \t\r\n");
    if (!*start || !strchr("=+-@", *start) || start + 1 == text + size)
        return false;
    char *end;
    strtod(start, &end);
    if (end == text + size)
        return false;
    for (const char *at = start + 1; at < text + size; at++) {
        if (!isalnum((unsigned char)*at) && !(*at && strchr(" _-./,:=[]", *at)))
            return true;
    }
    return *start == '=';
}

static void write_field(FILE *out, const char *text, size_t size, bool is_terminal)
{
    bool is_quoted = size == 0 || strcspn(text, "\",\r\n") < size;
    fputs(is_quoted ? "\"" : "", out);
    fputs(is_formula(text, size) ? "'" : "", out);
    for (size_t length; size > 0; text += length, size -= length) {
        uint32_t code;
        length = utf8_decode(text, size, &code);
        bool would_be_obeyed =
            is_terminal && unicode_is_control(code) && code != '\n' && code != '\t';
        if (code == UTF8_INVALID || code == 0 || would_be_obeyed)
            fputs(UTF8_REPLACEMENT, out);
        else if (code == '"')
            fputs("\"\"", out);
        else
            fwrite_unlocked(text, 1, length, out);
    }
    fputs(is_quoted ? "\"" : "", out);
}

void print_csv(struct printer *printer, const struct table *table, bool continues)
{
    FILE *out = printer->out;
    bool is_terminal = terminal_columns(out) > 0;
    size_t columns = table->columns.count;
    for (size_t column = 0; !continues && column < columns; column++) {
        const char *name = table->columns.items[column].name;
        write_field(out, name, strlen(name), is_terminal);
        fputs(column + 1 < columns ? "," : "\r\n", out);
    }
    for (size_t i = 0; columns > 0 && i < table->cells.count; i++) {
        const struct cell *cell = &table->cells.items[i];
        char number[NUMBER_CAPACITY];
        if (cell->type == CELL_TEXT)
            write_field(out, cell->text, cell->size, is_terminal);
        else if (cell->type != CELL_NULL)
            fputs(number_text(cell, number), out);
        fputs((i + 1) % columns ? "," : "\r\n", out);
    }
}
