/* A whole profile as a Perfetto trace. */
#include "base/text.h"
#include "export/perfetto/parts.h"
#include "export/resources.h"

/* Perfetto expects each payload on a clock of its own. Here they all show the profile's time. */
static void write_clocks(struct packets *packets)
{
    enum { CLOCKS = 1, CLOCK_ID = 1, CLOCK_TIME = 2 };
    enum { MONOTONIC = 3, MONOTONIC_COARSE = 4, BOOTTIME = 6 };
    static const unsigned clocks[] = {BOOTTIME, MONOTONIC, MONOTONIC_COARSE};
    struct proto_writer *out = &packets->payload;
    for (size_t i = 0; i < COUNT_OF(clocks); i++) {
        size_t clock = proto_begin(out, CLOCKS);
        proto_put_number(out, CLOCK_ID, clocks[i]);
        proto_put_number(out, CLOCK_TIME, (uint64_t)GREATEST(packets->scope.start_ts, 0));
        proto_end(out, clock);
    }
    packets_write(packets, PACKET_CLOCK_SNAPSHOT, NO_NUMBER);
}

static void put_process(struct packets *packets, const struct trace_process *process)
{
    enum { PROCESSES = 1, PID = 1, PARENT = 2, CMDLINE = 3, UID = 5 };
    /* Perfetto takes its children for threads of the kernel. */
    enum { KTHREADD = 2 };
    struct proto_writer *out = &packets->payload;
    size_t entry = proto_begin(out, PROCESSES);
    proto_put_number(out, PID, (uint64_t)process->pid);
    const struct trace_process *parent =
        process->parent == ID_NONE ? NULL : &packets->scope.processes.items[process->parent];
    if (parent && parent->passes && parent->pid != KTHREADD)
        proto_put_number(out, PARENT, (uint64_t)parent->pid);
    /* The first word names the process. */
    proto_put_text(out, CMDLINE, process->name);
    const char *arguments = process->name && process->cmdline ? process->cmdline : "";
    if (process->name && starts_with(arguments, process->name))
        arguments += strlen(process->name);
    arguments = strchr(arguments, ' ');
    proto_put_text(out, CMDLINE, arguments ? arguments + 1 : NULL);
    if (process->uid != NO_NUMBER)
        proto_put_number(out, UID, (uint64_t)process->uid);
    proto_end(out, entry);
}

static void put_thread(struct packets *packets, const struct trace_thread *thread)
{
    enum { THREADS = 2, TID = 1, NAME = 2, PID = 3 };
    struct proto_writer *out = &packets->payload;
    size_t entry = proto_begin(out, THREADS);
    proto_put_number(out, TID, (uint64_t)thread->tid);
    proto_put_text(out, NAME, thread->name);
    proto_put_number(out, PID, (uint64_t)packets->scope.processes.items[thread->process].pid);
    proto_end(out, entry);
}

static void write_tasks(struct packets *packets)
{
    const struct trace_scope *scope = &packets->scope;
    VECTOR_EACH (process, &scope->processes) {
        if (process->pid != 0 && process->passes && !process->is_made_up)
            put_process(packets, process);
        if (packets->payload.count >= PACKETS_USUAL_SIZE)
            packets_write(packets, PACKET_PROCESS_TREE, NO_NUMBER);
    }
    VECTOR_EACH (thread, &scope->threads) {
        if (thread->tid != 0 && thread->passes)
            put_thread(packets, thread);
        if (packets->payload.count >= PACKETS_USUAL_SIZE)
            packets_write(packets, PACKET_PROCESS_TREE, NO_NUMBER);
    }
    packets_write(packets, PACKET_PROCESS_TREE, NO_NUMBER);
}

static struct error *write_packages(struct packets *packets)
{
    enum { PACKAGES = 1, NAME = 1 };
    struct proto_writer *out = &packets->payload;
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(packets->scope.db, export_trace_packages_sql, &row));
    while (sql_next_row(row, &error)) {
        size_t entry = proto_begin(out, PACKAGES);
        proto_put_text(out, NAME, sql_column_text(row, 0));
        for (int column = 1; column < sqlite3_column_count(row); column++)
            proto_put_number(out, NAME + (uint32_t)column,
                             (uint64_t)sqlite3_column_int64(row, column));
        proto_end(out, entry);
    }
    if (out->count > 0)
        packets_write(packets, PACKET_PACKAGES, NO_NUMBER);
    return error;
}

static struct error *write_perfetto(const struct export_job *job)
{
    AUTO(packets_free) struct packets packets = {0};
    AUTO(packet_stacks_free) struct packet_stacks stacks = {0};
    TRY(trace_scope_load(job, &packets.scope));
    TRY(packet_stacks_load(&packets, &stacks));
    write_clocks(&packets);
    write_tasks(&packets);
    TRY(write_packages(&packets));
    TRY(export_perfetto_samples(&packets, &stacks));
    TRY(export_perfetto_tracks(&packets));
    TRY(export_perfetto_heaps(&packets, &stacks));
    TRY(export_perfetto_smaps(&packets));
    TRY(export_perfetto_graphs(&packets));
    return packet_stacks_write_symbols(&stacks);
}

const struct exporter perfetto_exporter = {
    .name = "perfetto",
    .summary = "samples, timeline and memory, as a trace for Perfetto",
    .is_trace = true,
    .write = write_perfetto,
};
