#include "analysis/table.h"

#include "base/clock.h"
#include "base/quantity.h"
#include "store/value.h"

#include <math.h>

void table_add_columns(struct table *table, const struct column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        vector_push(&table->columns, columns[i]);
}

void table_add_named_columns(struct table *table, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        vector_push(&table->columns, {.name = names[i]});
}

int64_t whole_number(double value)
{
    return llround(fmax(fmin(value, 0x1p62), -0x1p62));
}

void table_null(struct table *table)
{
    vector_push(&table->cells, {.type = CELL_NULL});
}

void table_integer(struct table *table, int64_t value)
{
    vector_push(&table->cells, {.type = CELL_INTEGER, .integer = value});
}

void table_real(struct table *table, double value)
{
    vector_push(&table->cells, {.type = CELL_REAL, .real = value});
}

void table_finite(struct table *table, double value)
{
    if (isfinite(value))
        table_real(table, value);
    else
        table_null(table);
}

void table_number(struct table *table, int64_t number)
{
    if (number == NO_NUMBER)
        table_null(table);
    else
        table_integer(table, number);
}

void table_positive(struct table *table, int64_t number)
{
    table_number(table, number > 0 ? number : NO_NUMBER);
}

void table_sum(struct table *table, double sum)
{
    if (isnan(sum))
        table_null(table);
    else
        table_integer(table, whole_number(sum));
}

void table_bandwidth(struct table *table, double bytes, double ns)
{
    table_sum(table, bytes > 0 && ns > 0 ? bytes / ns * SECOND : NAN);
}

void table_bytes(struct table *table, const char *text, size_t size)
{
    const char *copy = arena_copy(&table->arena, text, size);
    vector_push(&table->cells, {.type = CELL_TEXT, .size = (uint32_t)size, .text = copy});
}

void table_text(struct table *table, const char *text)
{
    if (text && *text)
        table_bytes(table, text, strlen(text));
    else
        table_null(table);
}

void table_share(struct table *table, int64_t part, int64_t whole)
{
    if (whole)
        table_real(table, round(percent_of(part, whole) * 1e4) / 1e4);
    else
        table_null(table);
}

void table_percent(struct table *table, double share)
{
    table_finite(table, round(share * 1e6) / 1e4 + 0.0); /* the sum turns -0 into 0 */
}

void table_add_weight_columns(struct table *table)
{
    static const struct column columns[] = {
        {"self_percent", COLUMN_PERCENT, "self"},
        {"total_percent", COLUMN_PERCENT, "total"},
        {"self", COLUMN_DATA, NULL},
        {"total", COLUMN_DATA, NULL},
    };
    table_add_columns(table, columns, COUNT_OF(columns));
}

void table_weights(struct table *table, int64_t self, int64_t total, int64_t whole)
{
    table_share(table, self, whole);
    table_share(table, total, whole);
    table_integer(table, self);
    table_integer(table, total);
}

const struct cell *table_named_cell(const struct table *table, size_t row, const char *column)
{
    for (size_t i = 0; i < table->columns.count; i++) {
        if (strcmp(table->columns.items[i].name, column) == 0)
            return table_cell(table, row, i);
    }
    return NULL;
}

void table_clear_rows(struct table *table)
{
    table->cells.count = 0;
    table->text = NULL;
    arena_free(&table->arena);
}

void table_free(struct table *table)
{
    vector_free(&table->columns);
    vector_free(&table->cells);
    arena_free(&table->arena);
}

void table_restore_fractions(struct table *table)
{
    if (!table->unit || strcmp(table->unit, UNIT_MILLIONTHS) != 0)
        return;
    table->unit = "count";
    for (size_t i = 0; i < table->cells.count; i++) {
        struct cell *cell = &table->cells.items[i];
        const char *name = table->columns.items[i % table->columns.count].name;
        if (cell->type != CELL_INTEGER || (strcmp(name, "self") != 0 && strcmp(name, "total") != 0))
            continue;
        if (cell->integer % MILLIONTHS_IN_ONE == 0)
            cell->integer /= MILLIONTHS_IN_ONE;
        else
            *cell = (struct cell){CELL_REAL, .real = (double)cell->integer / MILLIONTHS_IN_ONE};
    }
}
