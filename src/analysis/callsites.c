#include "analysis/callsites.h"

#include "analysis/resources.h"
#include "store/visit.h"

struct loading {
    sqlite3 *db;
    struct callsites *callsites;
    uint32_t no_stack; /* the last frame, which is not the profile's */
};

static struct error *add_callsite(void *context, sqlite3_value **row)
{
    enum { ID, PARENT, FRAME };
    const struct loading *loading = context;
    size_t next = callsites_count(loading->callsites);
    int64_t id = sqlite3_value_int64(row[ID]);
    uint32_t parent, frame;
    if (!is_next_id(id, next))
        return error_not_next_id(loading->db, "callsite", id, next);
    if (!value_optional_id(row[PARENT], next, &parent))
        return error_bad_reference(loading->db, "parent_id", row[PARENT], "earlier callsite");
    if (!value_optional_id(row[FRAME], loading->no_stack, &frame) || frame == ID_NONE)
        return error_bad_reference(loading->db, "frame_id", row[FRAME], "frame");
    vector_push(&loading->callsites->parents, parent);
    vector_push(&loading->callsites->frames, frame);
    return NULL;
}

struct error *callsites_load(sqlite3 *db, struct callsites *callsites)
{
    TRY(code_load(db, &callsites->code));
    struct loading loading = {db, callsites, (uint32_t)callsites->code.frames.count - 1};
    TRY(sql_visit(db, analysis_callsites_sql, add_callsite, &loading));
    vector_push(&callsites->parents, ID_NONE);
    vector_push(&callsites->frames, loading.no_stack);
    return NULL;
}

void callsites_free(struct callsites *callsites)
{
    code_free(&callsites->code);
    vector_free(&callsites->parents);
    vector_free(&callsites->frames);
}
