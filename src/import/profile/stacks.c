#include "import/profile/stacks.h"

#include "import/profile/rows.h"
#include "store/value.h"

typedef VECTOR(char) row_key;

void known_stacks_free(struct known_stacks *known)
{
    interner_free(&known->strings);
    interner_free(&known->mappings);
    interner_free(&known->symbol_sets);
    interner_free(&known->frames);
    interner_free(&known->callsites);
    interner_free(&known->stages);
    vector_free(&known->symbol_set_ids);
}

static int64_t number_in(const struct profile_rows *rows, int column)
{
    int64_t id = rows->ids[column];
    return id == NO_NUMBER ? sql_column_number(rows->row, column) : id;
}

static void append_column(row_key *key, const struct profile_rows *rows, int column)
{
    if (sqlite3_column_type(rows->row, column) != SQLITE_TEXT) {
        int64_t number = number_in(rows, column);
        vector_append(key, &number, sizeof number);
        return;
    }
    const char *text = sql_column_text(rows->row, column);
    int64_t size = sqlite3_column_bytes(rows->row, column);
    vector_append(key, &size, sizeof size);
    vector_append(key, text, (size_t)size);
}

static void key_of_all(const struct profile_rows *rows, row_key *key)
{
    for (int i = 1; i < (int)rows->table->columns.count; i++)
        append_column(key, rows, i);
}

/* A build id tells the binary, wherever it lay and was loaded. */
static void key_of_mapping(const struct profile_rows *rows, row_key *key)
{
    static const char *const always[] = {"build_id", "exact_offset", "start_offset", "load_bias"};
    static const char *const without_id[] = {"path", "file_size", "file_mtime_ns"};
    for (size_t i = 0; i < COUNT_OF(always); i++)
        append_column(key, rows, table_plan_column(rows->table, always[i]));
    bool has_id = sqlite3_column_bytes(rows->row, table_plan_column(rows->table, "build_id")) > 0;
    for (size_t i = 0; !has_id && i < COUNT_OF(without_id); i++)
        append_column(key, rows, table_plan_column(rows->table, without_id[i]));
}

static struct error *match_rows(struct merge_plan *plan, sqlite3 *from, const char *table,
                                struct interner *known,
                                void (*make_key)(const struct profile_rows *, row_key *))
{
    struct id_space *space = merge_plan_space(plan, table);
    space->is_matched = true;
    AUTO_VECTOR row_key key = {0};
    AUTO(profile_rows_close) struct profile_rows rows;
    TRY(profile_rows_open(from, merge_plan_table(plan, table), &rows));
    while (profile_rows_next(&rows)) {
        key.count = 0;
        make_key(&rows, &key);
        bool is_new;
        union map_value *match = map_insert(&space->matches, (uint64_t)rows.ids[0], NULL);
        match->number = rows.ids[0] = intern_bytes(known, key.items, key.count, &is_new);
        if (is_new)
            TRY(profile_rows_write(&rows));
    }
    return TAKE(rows.error);
}

enum { SYMBOL_ID, SYMBOL_SET, SYMBOL_NAME, SYMBOL_FILE, SYMBOL_LINE };

struct symbol_run {
    int64_t set_id;
    VECTOR(int64_t) numbers; /* the name, file and line of each */
};

static void symbol_run_free(struct symbol_run *run)
{
    vector_free(&run->numbers);
}

static struct error *write_symbols(struct known_stacks *known, sqlite3_stmt *insert,
                                   const struct symbol_run *run)
{
    vector_push(&known->symbol_set_ids, known->symbols);
    for (size_t at = 0; at < run->numbers.count;) {
        sqlite3_clear_bindings(insert);
        sqlite3_bind_int64(insert, SYMBOL_ID + 1, known->symbols++);
        sqlite3_bind_int64(insert, SYMBOL_SET + 1, vector_last(&known->symbol_set_ids));
        for (int column = SYMBOL_NAME; column <= SYMBOL_LINE; column++, at++) {
            if (run->numbers.items[at] != NO_NUMBER)
                sqlite3_bind_int64(insert, column + 1, run->numbers.items[at]);
        }
        TRY(sql_finish(insert));
    }
    return NULL;
}

static struct error *end_run(struct known_stacks *known, const struct table_plan *table,
                             struct symbol_run *run)
{
    if (run->numbers.count == 0)
        return NULL;
    bool is_new;
    uint32_t place = intern_bytes(&known->symbol_sets, run->numbers.items,
                                  run->numbers.count * sizeof *run->numbers.items, &is_new);
    if (is_new)
        TRY(write_symbols(known, table->insert, run));
    map_insert(&table->columns.items[SYMBOL_ID].space->matches, (uint64_t)run->set_id, NULL)
        ->number = known->symbol_set_ids.items[place];
    run->numbers.count = 0;
    return NULL;
}

static struct error *match_symbols(struct known_stacks *known, struct merge_plan *plan,
                                   sqlite3 *from)
{
    merge_plan_space(plan, "symbol")->is_matched = true;
    AUTO(symbol_run_free) struct symbol_run run = {0};
    AUTO(profile_rows_close) struct profile_rows rows;
    TRY(profile_rows_open(from, merge_plan_table(plan, "symbol"), &rows));
    while (profile_rows_next(&rows)) {
        if (number_in(&rows, SYMBOL_SET) != run.set_id)
            TRY(end_run(known, rows.table, &run));
        run.set_id = number_in(&rows, SYMBOL_SET);
        for (int column = SYMBOL_NAME; column <= SYMBOL_LINE; column++)
            vector_push(&run.numbers, number_in(&rows, column));
    }
    TRY(TAKE(rows.error));
    return end_run(known, rows.table, &run);
}

struct error *stacks_merge(struct known_stacks *known, struct merge_plan *plan, sqlite3 *from)
{
    TRY(match_rows(plan, from, "string", &known->strings, key_of_all));
    TRY(match_rows(plan, from, "mapping", &known->mappings, key_of_mapping));
    TRY(match_symbols(known, plan, from));
    TRY(match_rows(plan, from, "frame", &known->frames, key_of_all));
    TRY(match_rows(plan, from, "callsite", &known->callsites, key_of_all));
    return match_rows(plan, from, "stage", &known->stages, key_of_all);
}
