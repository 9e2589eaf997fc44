#include "runtime/summary/grid.h"

/* Beyond these a line sticks out, so that one odd name does not widen all lines. */
enum { WIDEST_COLUMN = 60, DEEPEST_INDENT = 40 };

void grid_start_line(struct grid *grid, size_t indent, const char *name)
{
    struct grid_line *line = REGION_NEW(grid->region, struct grid_line, 1);
    *line =
        (struct grid_line){indent < DEEPEST_INDENT ? indent : DEEPEST_INDENT, {name}, .count = 1};
    *(grid->last ? &grid->last->next : &grid->first) = line;
    grid->last = line;
}

void grid_add(struct grid *grid, const char *text)
{
    grid->last->cells[grid->last->count++] = text ? region_printf(grid->region, "%s", text) : NULL;
}

void grid_add_headings(struct grid *grid, const char *const *headings)
{
    grid_start_line(grid, 0, *headings);
    while (*++headings)
        grid_add(grid, *headings);
}

/* The bytes of the printable character that starts here, or 0. */
static size_t printable_length(const unsigned char *text)
{
    if (text[0] < 0x80)
        return text[0] >= ' ' && text[0] != 0x7f;
    size_t length = __builtin_clz(~((unsigned)text[0] << 24));
    if (length < 2 || length > 4)
        return 0;
    unsigned code = text[0] & (0x7f >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    static const unsigned first_printable[] = {0xa0, 0x800, 0x10000};
    return code >= first_printable[length - 2] ? length : 0;
}

size_t print_harmless(const char *text, FILE *stream)
{
    size_t characters = 0;
    for (; *text; characters++) {
        size_t length = printable_length((const unsigned char *)text);
        if (stream)
            fwrite(length ? text : "?", 1, length ? length : 1, stream);
        text += length ? length : 1;
    }
    return characters;
}

static size_t width_of(const struct grid_line *line, size_t column)
{
    const char *text = line->cells[column];
    return text ? (column == 0 ? 2 * line->indent : 0) + print_harmless(text, NULL) : 0;
}

/* 0 if it has only a heading. */
static size_t column_width(const struct grid *grid, size_t column)
{
    size_t widest = 0;
    for (const struct grid_line *line = grid->first->next; line; line = line->next) {
        if (width_of(line, column) > widest)
            widest = width_of(line, column);
    }
    if ((widest || column == 0) && widest < width_of(grid->first, column))
        widest = width_of(grid->first, column);
    return widest < WIDEST_COLUMN ? widest : WIDEST_COLUMN;
}

static void print_line(const struct grid *grid, const struct grid_line *line, const size_t *widths,
                       FILE *stream)
{
    size_t spaces = 2 * line->indent; /* owed before the next text */
    for (size_t column = 0; column < GRID_COLUMNS; column++) {
        if (widths[column] == 0)
            continue;
        size_t width = width_of(line, column);
        size_t padding = width < widths[column] ? widths[column] - width : 0;
        bool to_left = column == 0 || (grid->ends_in_text && column + 1 == grid->first->count);
        spaces += to_left ? 0 : padding;
        if (line->cells[column]) {
            fprintf(stream, "%*s", (int)spaces, "");
            print_harmless(line->cells[column], stream);
            spaces = 0;
        }
        spaces += 2 + (to_left ? padding : 0);
    }
    fputc('\n', stream);
}

void grid_print(const struct grid *grid, FILE *stream)
{
    if (grid->first == grid->last)
        return;
    size_t widths[GRID_COLUMNS];
    for (size_t column = 0; column < GRID_COLUMNS; column++)
        widths[column] = column_width(grid, column);
    fputc('\n', stream);
    for (const struct grid_line *line = grid->first; line; line = line->next)
        print_line(grid, line, widths, stream);
}
