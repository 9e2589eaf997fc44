#include "analysis/callsites.h"

struct error *callsites_load(sqlite3 *db, struct callsites *callsites)
{
    TRY(code_load(db, &callsites->code));
    uint32_t no_stack = (uint32_t)callsites->code.frames.count - 1;

    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(db, "SELECT id, parent_id, frame_id FROM main.callsite ORDER BY id", &row));
    while (sql_next_row(row, &error)) {
        uint32_t parent, frame;
        size_t id = callsites_count(callsites);
        TRY(check_next_id(row, "callsite", id));
        TRY(column_optional_id(row, 1, "earlier callsite", id, &parent));
        TRY(column_id(row, 2, "frame", no_stack, &frame));
        vector_push(&callsites->parents, parent);
        vector_push(&callsites->frames, frame);
    }
    vector_push(&callsites->parents, ID_NONE);
    vector_push(&callsites->frames, no_stack);
    return error;
}

void callsites_free(struct callsites *callsites)
{
    code_free(&callsites->code);
    vector_free(&callsites->parents);
    vector_free(&callsites->frames);
}
