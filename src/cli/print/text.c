/* Rows in aligned columns, for people. */
#include "analysis/selection/selection.h"
#include "base/file.h"
#include "cli/print/outline.h"
#include "cli/print/printer.h"
#include "cli/terminal.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

enum {
    GAP = 2,
    TAB_COLUMNS = 4,
    /* One long name does not push every other row apart. */
    WIDEST_PADDING = 60,
    NARROWEST_NAME = 16,
    WARM_PERCENT = 2,
    HOT_PERCENT = 10,
};

#define NO_COLUMN SIZE_MAX

struct shown_column {
    size_t index;
    const char *title;
    size_t width;
    bool is_number, is_cut;
};

struct page {
    struct printer *printer;
    const struct table *table;
    VECTOR(struct shown_column) columns;
    size_t heading, sequence, label; /* indexes, or NO_COLUMN */
    const struct outline_row *outline;
    bool hides_zero; /* in listings, where most rows have no weight */
    size_t owed;     /* blanks that are written only if something follows them */
    struct arena arena;
};

static size_t find_column(const struct table *table, enum column_kind kind)
{
    for (size_t i = 0; i < table->columns.count; i++) {
        if (table->columns.items[i].kind == kind)
            return i;
    }
    return NO_COLUMN;
}

static char *expand_tabs(const char *text)
{
    char *expanded = mem_alloc(strlen(text) + 1, TAB_COLUMNS);
    for (size_t length = 0; *text; text++) {
        do
            expanded[length++] = *text == '\t' ? ' ' : *text;
        while (*text == '\t' && length % TAB_COLUMNS);
    }
    return expanded;
}

static char *path_text(const struct table *table, size_t row, size_t column)
{
    const char *name = path_basename(table_cell(table, row, column)->text);
    bool has_line = column + 1 < table->columns.count &&
                    table->columns.items[column + 1].kind == COLUMN_LINE &&
                    table_cell(table, row, column + 1)->type == CELL_INTEGER;
    return has_line ? mem_printf("%s:%" PRId64, name, table_cell(table, row, column + 1)->integer)
                    : mem_strdup(name);
}

static char *measure_text(const struct table *table, size_t row, size_t column)
{
    const struct cell *cell = table_cell(table, row, column);
    bool has_sign = table->columns.items[column].kind == COLUMN_CHANGE;
    while (table->columns.items[column].kind != COLUMN_DATA)
        column++;
    const struct cell *unit = table_cell(table, row, column);
    double value = cell->type == CELL_REAL ? cell->real : (double)cell->integer;
    const char *sign = !has_sign || value == 0 ? "" : value > 0 ? "+" : "-";
    return mem_printf(
        "%s%s", sign,
        format_measure(has_sign ? fabs(value) : value, unit->type == CELL_TEXT ? unit->text : "")
            .text);
}

static char *cell_text(const struct page *page, size_t row, size_t column)
{
    const struct table *table = page->table;
    const struct cell *cell = table_cell(table, row, column);
    char number[NUMBER_CAPACITY];
    if (cell->type == CELL_NULL)
        return mem_strdup(page->printer->shows_null ? "NULL" : "");
    if (column == page->label)
        return mem_printf("%s%s", page->outline[row].prefix, cell->text);
    switch (table->columns.items[column].kind) {
    case COLUMN_WEIGHT:
        if (cell->type == CELL_REAL)
            return mem_strdup(number_text(cell, number));
        return mem_strdup(format_weight(table->unit, cell->integer).text);
    case COLUMN_PERCENT:
        return mem_strdup(page->hides_zero && cell->real == 0 ? ""
                                                              : format_percent(cell->real).text);
    case COLUMN_RATIO:
        return mem_printf("%.2f", cell->real);
    case COLUMN_COUNT:
        return mem_strdup(format_count(cell->integer).text);
    case COLUMN_BYTES:
        return mem_strdup(format_bytes(cell->integer).text);
    case COLUMN_MEASURE:
    case COLUMN_CHANGE:
        return measure_text(table, row, column);
    case COLUMN_PATH:
        return path_text(table, row, column);
    case COLUMN_CODE:
        return expand_tabs(cell->text);
    default:
        return mem_strdup(cell->type == CELL_TEXT ? cell->text : number_text(cell, number));
    }
}

static bool is_folded(const struct page *page, size_t row)
{
    return page->outline && page->outline[row].is_folded;
}

static void measure_column(struct page *page, size_t index)
{
    const struct column *column = &page->table->columns.items[index];
    if (column->kind == COLUMN_DATA || column->kind == COLUMN_HEADING ||
        column->kind == COLUMN_DEPTH || column->kind == COLUMN_LINE)
        return;
    struct shown_column shown = {index, column->title ? column->title : column->name, 0, true,
                                 false};
    bool has_values = page->printer->shows_null;
    for (size_t row = 0; row < table_rows(page->table); row++) {
        const struct cell *cell = table_cell(page->table, row, index);
        if (is_folded(page, row))
            continue;
        AUTO_FREE char *text = cell_text(page, row, index);
        size_t width = terminal_write(NULL, text, 0);
        shown.width = MAX(shown.width, width);
        shown.is_number &= cell->type != CELL_TEXT;
        has_values |= cell->type != CELL_NULL;
    }
    size_t title_width = terminal_write(NULL, shown.title, 0);
    shown.width = MAX(shown.width, title_width);
    if (has_values)
        vector_push(&page->columns, shown);
}

/* On a terminal the widest names give way until a row fits. Elsewhere nothing is cut. */
static void fit_columns(struct page *page)
{
    size_t room = terminal_columns(page->printer->out), used = 0;
    VECTOR_EACH (column, &page->columns) {
        column->is_cut = room > 0 && page->table->columns.items[column->index].kind == COLUMN_NAME;
        size_t widest = column->index == page->label ? 2 * WIDEST_PADDING : WIDEST_PADDING;
        column->width = MIN(column->width, column->is_cut ? room : widest);
        used += column->width + GAP;
    }
    for (; room > 0 && used > room + GAP; used--) {
        struct shown_column *widest = NULL;
        VECTOR_EACH (column, &page->columns) {
            if (column->is_cut && column->width > (widest ? widest->width : NARROWEST_NAME))
                widest = column;
        }
        if (!widest)
            break;
        widest->width--;
    }
}

/* Columns of a later page are no narrower than those above them. */
static void keep_widths(struct page *page, bool continues)
{
    struct printer *printer = page->printer;
    if (!continues)
        printer->widths.count = 0;
    vector_resize(&printer->widths, page->columns.count);
    for (size_t i = 0; i < page->columns.count; i++) {
        size_t *width = &page->columns.items[i].width;
        *width = printer->widths.items[i] = MAX(*width, printer->widths.items[i]);
    }
}

static void put(struct page *page, const struct shown_column *column, const char *text,
                enum style style)
{
    FILE *out = page->printer->out;
    size_t limit = column->is_cut ? column->width : 0;
    size_t width = terminal_write(NULL, text, limit);
    size_t padding = column->width - MIN(width, column->width);
    page->owed += column->is_number ? padding : 0;
    if (*text) {
        fprintf(out, "%*s", (int)page->owed, "");
        page->owed = 0;
        if (style != STYLE_PLAIN)
            terminal_style(out, style);
        terminal_write(out, text, limit);
        if (style != STYLE_PLAIN)
            terminal_style(out, STYLE_PLAIN);
    }
    page->owed += (column->is_number ? 0 : padding) + GAP;
}

static void end_line(struct page *page)
{
    fputc('\n', page->printer->out);
    page->owed = 0;
}

static enum style style_of(const struct page *page, size_t row, size_t column)
{
    const struct cell *cell = table_cell(page->table, row, column);
    enum column_kind kind = page->table->columns.items[column].kind;
    if (kind == COLUMN_PERCENT && cell->type == CELL_REAL && column == page->columns.items->index)
        return cell->real >= HOT_PERCENT    ? STYLE_RED
               : cell->real >= WARM_PERCENT ? STYLE_YELLOW
                                            : STYLE_PLAIN;
    bool is_aside = cell->type == CELL_NULL || kind == COLUMN_PATH || kind == COLUMN_SEQUENCE;
    return is_aside ? STYLE_DIM : STYLE_PLAIN;
}

/* A line with nothing but a remark in one column. */
static void put_aside(struct page *page, size_t index, const char *text)
{
    VECTOR_EACH (column, &page->columns)
        put(page, column, column->index == index ? text : "", STYLE_DIM);
    end_line(page);
}

static const char *heading_of(const struct page *page, size_t row)
{
    const struct cell *cell = table_cell(page->table, row, page->heading);
    return cell->type == CELL_TEXT ? cell->text : "(unknown)";
}

static void put_titles(struct page *page)
{
    VECTOR_EACH (column, &page->columns)
        put(page, column, column->title, page->heading == NO_COLUMN ? STYLE_BOLD : STYLE_DIM);
    end_line(page);
}

/* What stands between a row and the one before it. */
static void put_lead(struct page *page, size_t row)
{
    if (page->heading != NO_COLUMN &&
        (row == 0 || strcmp(heading_of(page, row), heading_of(page, row - 1)) != 0)) {
        if (row > 0)
            end_line(page);
        put(page, &(struct shown_column){0}, heading_of(page, row), STYLE_BOLD);
        end_line(page);
        put_titles(page);
    } else if (page->sequence != NO_COLUMN && row > 0 &&
               table_cell(page->table, row, page->sequence)->integer !=
                   table_cell(page->table, row - 1, page->sequence)->integer + 1) {
        put_aside(page, page->sequence, "...");
    } else if (page->outline && page->outline[row].folded_before) {
        AUTO_FREE char *text =
            mem_printf("%s... %s frames of recursion", page->outline[row].prefix,
                       format_count((int64_t)page->outline[row].folded_before).text);
        put_aside(page, page->label, text);
    }
}

void print_text(struct printer *printer, const struct table *table, bool continues)
{
    size_t depth = find_column(table, COLUMN_DEPTH);
    struct page page = {
        .printer = printer,
        .table = table,
        .heading = find_column(table, COLUMN_HEADING),
        .sequence = find_column(table, COLUMN_SEQUENCE),
        .label = depth == NO_COLUMN ? NO_COLUMN : depth + 1,
        .hides_zero = depth != NO_COLUMN || find_column(table, COLUMN_CODE) != NO_COLUMN,
    };
    if (depth != NO_COLUMN)
        page.outline = outline_draw(table, depth, &page.arena);
    for (size_t i = 0; i < table->columns.count; i++)
        measure_column(&page, i);
    fit_columns(&page);
    keep_widths(&page, continues);

    if (!continues && page.heading == NO_COLUMN)
        put_titles(&page);
    for (size_t row = 0; row < table_rows(table); row++) {
        if (is_folded(&page, row))
            continue;
        put_lead(&page, row);
        VECTOR_EACH (column, &page.columns) {
            AUTO_FREE char *text = cell_text(&page, row, column->index);
            put(&page, column, text, style_of(&page, row, column->index));
        }
        end_line(&page);
    }
    vector_free(&page.columns);
    arena_free(&page.arena);
}
