/* A packet for each snapshot of resident memory that has its mappings. */
#include "export/perfetto/parts.h"
#include "export/resources.h"

enum smaps_column { SNAPSHOT, PROCESS, TS, FIRST_FIELD };
enum { PID = 1, ENTRIES = 2 };

static void put_entry(struct proto_writer *out, sqlite3_stmt *row)
{
    size_t entry = proto_begin(out, ENTRIES);
    for (int column = FIRST_FIELD; column < sqlite3_column_count(row); column++) {
        uint32_t field = (uint32_t)(column - FIRST_FIELD) + 1;
        if (sqlite3_column_type(row, column) == SQLITE_TEXT)
            proto_put_text(out, field, sql_column_text(row, column));
        else
            proto_put_nonzero(out, field, (uint64_t)sqlite3_column_int64(row, column));
    }
    proto_end(out, entry);
}

struct error *export_perfetto_smaps(struct packets *packets)
{
    struct proto_writer *out = &packets->payload;
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(packets->scope.db, export_trace_smaps_sql, &row));
    packets_start_sequence(packets);
    int64_t snapshot = NO_NUMBER, ts = 0;
    while (sql_next_row(row, &error) && trace_is_writable(&packets->scope)) {
        if (out->count > 0 && sqlite3_column_int64(row, SNAPSHOT) != snapshot)
            packets_write(packets, PACKET_SMAPS, ts);
        const struct trace_process *process;
        TRY(packets_column_process(packets, row, PROCESS, &process));
        snapshot = sqlite3_column_int64(row, SNAPSHOT);
        ts = saturated_sum(sqlite3_column_int64(row, TS), process->clock_offset);
        if (!process->passes || !trace_covers(&packets->scope, ts))
            continue;
        if (out->count == 0)
            proto_put_number(out, PID, (uint64_t)process->pid);
        put_entry(out, row);
    }
    if (out->count > 0)
        packets_write(packets, PACKET_SMAPS, ts);
    return error;
}
