/* Writes the views of Ascend's dialect as the tables of a database for each rank. */
#include "export/ascend/draft.h"
#include "export/export.h"
#include "export/resources.h"
#include "store/direct.h"

/* Each view is read once for this many ranks, whose files are all open. */
enum { RANKS_AT_ONCE = 64 };

static const struct ascend_table tables[] = {
    {.name = "PYTORCH_API", .types = "nnnstnnttsnn"},
    {.name = "CONNECTION_IDS", .types = "ss"},
    {.name = "PYTORCH_CALLCHAINS", .types = "stn"},
    {.name = "CANN_API", .types = "nnnnktn"},
    {.name = "MSTX_EVENTS", .types = "nnnnntnnnsn"},
    {.name = "OSRT_API", .types = "tnnn"},
    {.name = "TASK", .types = "nnnssntnnnnn"},
    {.name = "COMPUTE_TASK_INFO", .types = "tknntttttttttn"},
    {.name = "COMMUNICATION_OP", .types = "tnnstknnntntnnNN", .view = "ascend_collective"},
    {.name = "COMMUNICATION_TASK_INFO", .types = "tstntnnnnnnnnsNN", .view = "ascend_transfer"},
    {.name = "COMMUNICATION_SCHEDULE_TASK_INFO", .types = "tktt"},
    {.name = "TARE_TASK_INFO", .types = "stnnnn", .view = "ascend_foreign_task"},
    {.name = "NPU_INFO", .types = "nn"},
    {.name = "RANK_DEVICE_MAP", .types = "nn"},
    {.name = "OVERLAP_ANALYSIS", .types = "nnnnn"},
    {.name = "connectionCats", .types = "sn"},
    {.name = "NPU_MEM", .types = "tnnnn"},
    {.name = "ACC_PMU", .types = "nnnnnnn"},
    {.name = "SOC_BANDWIDTH_LEVEL", .types = "nnnn"},
    {.name = "AICORE_FREQ", .types = "nnnTNNN", .view = "ascend_frequency"},
    {.name = "HCCS", .types = "nnnnTNN"},
    {.name = "PCIE", .types = "nnnnnnnnnnnnnnnnnnnnnnnTNN"},
    {.name = "ENUM_API_TYPE", .types = "nn", .query = export_ascend_enumeration_sql},
    {.name = "ENUM_HCCL_DATA_TYPE", .types = "nn", .query = export_ascend_enumeration_sql},
    {.name = "ENUM_HCCL_LINK_TYPE", .types = "nn", .query = export_ascend_enumeration_sql},
    {.name = "ENUM_HCCL_TRANSPORT_TYPE", .types = "nn", .query = export_ascend_enumeration_sql},
    {.name = "ENUM_HCCL_RDMA_TYPE", .types = "nn", .query = export_ascend_enumeration_sql},
    {.name = "ENUM_MSTX_EVENT_TYPE", .types = "nn", .query = export_ascend_enumeration_sql},
    {.name = "META_DATA", .types = "nn", .query = export_ascend_metadata_sql},
    {.name = "HOST_INFO", .types = "nn", .query = export_ascend_hosts_sql},
    {.name = "SESSION_TIME_INFO", .types = "nn", .query = export_ascend_sessions_sql},
    {.name = "STEP_TIME", .types = "nnn", .query = export_ascend_steps_sql},
};

typedef VECTOR(struct draft) draft_list;

static void drafts_close(draft_list *drafts)
{
    VECTOR_EACH (draft, drafts)
        draft_close(draft);
    vector_free(drafts);
}

static struct error *list_ranks(sqlite3 *profile, draft_list *drafts)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    TRY(sql_prepare(profile, export_ascend_ranks_sql, &row));
    struct error *error;
    while (sql_next_row(row, &error))
        vector_push(drafts, {.rank = sql_column_number(row, 0),
                             .first_source = sqlite3_column_int64(row, 1)});
    if (!error && drafts->count == 0)
        return error_new("the profile has no work on an accelerator, and no calls of a framework, "
                         "a runtime or the OS");
    return error;
}

static struct error *fill_table(sqlite3 *profile, const struct ascend_table *table,
                                struct draft *drafts, size_t count)
{
    AUTO_FREE char *whole_view =
        mem_printf("SELECT * FROM %s", table->view ? table->view : table->name);
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    TRY(sql_prepare(profile, table->query ? table->query : whole_view, &row));
    if (sqlite3_bind_parameter_count(row) > 0)
        sqlite3_bind_text(row, 1, table->name, -1, SQLITE_STATIC);
    AUTO(map_free) struct map by_rank = {0};
    for (size_t i = 0; i < count; i++)
        map_insert(&by_rank, (uint64_t)drafts[i].rank, NULL)->pointer = &drafts[i];

    int rank_column = (int)strlen(table->types);
    struct error *error;
    while (sql_next_row(row, &error)) {
        struct draft *draft = map_pointer(&by_rank, (uint64_t)sql_column_number(row, rank_column));
        if (draft)
            TRY(draft_add_row(draft, table, row));
    }
    for (size_t i = 0; i < count; i++)
        draft_end_table(&drafts[i]);
    return error;
}

static struct error *fill(sqlite3 *profile, struct draft *drafts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        TRY(draft_open(&drafts[i], profile));
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        TRY(fill_table(profile, &tables[i], drafts, count));
    for (size_t i = 0; i < count; i++)
        TRY(draft_finish(&drafts[i]));
    return NULL;
}

static struct error *fill_or_explain(sqlite3 *profile, struct draft *drafts, size_t count)
{
    struct error *error = fill(profile, drafts, count);
    for (size_t i = 0; i < count; i++)
        error = direct_explain(drafts[i].db, error);
    return error;
}

static struct error *write_ranks(struct snapshot *snapshot, const struct rank_receiver *receiver)
{
    AUTO(drafts_close) draft_list drafts = {0};
    TRY(list_ranks(snapshot->db, &drafts));
    for (size_t i = 0; i < drafts.count; i++) {
        struct draft *draft = &drafts.items[i];
        if (i % RANKS_AT_ONCE == 0)
            TRY(fill_or_explain(snapshot->db, draft,
                                LEAST(drafts.count - i, (size_t)RANKS_AT_ONCE)));
        TRY(receiver->take(receiver->context, draft->rank, drafts.count, draft->content));
        draft_close(draft);
    }
    return NULL;
}

const struct exporter ascend_exporter = {
    .name = "ascend",
    .summary = "a database for each rank, in the tables of Ascend's profiler",
    .takes_no_filter = true,
    .write_ranks = write_ranks,
    .rank_file = {"ascend_pytorch_profiler", ".db"},
};
