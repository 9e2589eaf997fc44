/* Each metric as a session of perf samples. These have no weight, but a running count. */
#include "export/trace/samples.h"
#include "export/perfetto/parts.h"

/* Of the packets that repeat a sample. */
enum { MOST_REPEATS = 100 * 1000 * 1000 };

struct session {
    struct packets *packets;
    struct packet_stacks *stacks;
    const struct metric *metric;
    bool repeats; /* a sample is written as often as it weighs */
    int64_t repeats_left;
    struct map count_by_cpu;
    bool has_lost_weight;
};

static void session_free(struct session *session)
{
    map_free(&session->count_by_cpu);
}

static void write_defaults(struct packets *packets, const struct metric *metric)
{
    enum { PERF_DEFAULTS = 12, TIMEBASE = 1, FREQUENCY = 2, COUNTER = 4, NAME = 10, CPU_CLOCK = 1 };
    struct proto_writer *out = &packets->payload;
    size_t defaults = proto_begin(out, PERF_DEFAULTS), timebase = proto_begin(out, TIMEBASE);
    if (metric->period_ns > 0 && strcmp(metric->name, "cpu") == 0) {
        proto_put_number(out, COUNTER, CPU_CLOCK);
        proto_put_nonzero(out, FREQUENCY,
                          (uint64_t)((1000000000 + metric->period_ns / 2) / metric->period_ns));
    }
    proto_put_text(out, NAME, metric->name);
    proto_end(out, timebase);
    proto_end(out, defaults);
    packets_write(packets, PACKET_DEFAULTS, NO_NUMBER);
}

static void write_packet(struct session *session, const struct trace_sample *sample, int64_t weight)
{
    enum { CPU = 1, PID, TID, STACK, CPU_MODE, RUNNING_COUNT, UNWIND_ERROR = 16 };
    const struct trace_scope *scope = &session->packets->scope;
    const struct trace_thread *thread = &scope->threads.items[sample->thread];
    uint32_t cpu = sample->cpu == NO_NUMBER ? 0 : (uint32_t)sample->cpu;
    union map_value *count = map_insert(&session->count_by_cpu, cpu, NULL);
    uint64_t amount = (uint64_t)weight * (uint64_t)GREATEST(session->metric->period_ns, 1);
    count->number = (int64_t)((uint64_t)count->number + amount);

    struct proto_writer *out = &session->packets->payload;
    proto_put_number(out, CPU, cpu);
    proto_put_number(out, PID, (uint64_t)scope->processes.items[thread->process].pid);
    proto_put_number(out, TID, (uint64_t)thread->tid);
    proto_put_number(out, STACK,
                     sample->callsite == ID_NONE
                         ? PACKET_STACKS_NONE
                         : packet_stacks_intern(session->stacks, sample->callsite));
    if (sample->cpu_mode != NO_NUMBER)
        proto_put_nonzero(out, CPU_MODE, (uint64_t)sample->cpu_mode);
    proto_put_number(out, RUNNING_COUNT, (uint64_t)count->number);
    if (sample->unwind_error != NO_NUMBER)
        proto_put_number(out, UNWIND_ERROR, (uint64_t)sample->unwind_error);
    packets_write(session->packets, PACKET_PERF_SAMPLE, sample->ts);
}

static struct error *write_sample(void *context, const struct trace_sample *sample)
{
    struct session *session = context;
    if (!session->repeats || sample->weight < 0) {
        session->has_lost_weight |= sample->weight != 1;
        write_packet(session, sample, sample->weight);
        return NULL;
    }
    if (sample->weight > session->repeats_left + 1)
        return error_new("Perfetto's samples have no weights, and those of '%s' would take over %d "
                         "packets; export it to pprof or speedscope",
                         session->metric->name, MOST_REPEATS);
    for (int64_t i = 0; i < sample->weight; i++) {
        session->repeats_left -= i > 0;
        write_packet(session, sample, 1);
    }
    return NULL;
}

static void write_losses(struct packets *packets)
{
    enum { RECORDS_LOST = 17 };
    int64_t lost = packets->scope.job->snapshot->stats[STAT_LOST_EVENTS];
    if (lost <= 0)
        return;
    proto_put_number(&packets->payload, RECORDS_LOST, (uint64_t)lost);
    packets_write(packets, PACKET_PERF_SAMPLE, packets->scope.start_ts);
}

struct error *export_perfetto_samples(struct packets *packets, struct packet_stacks *stacks)
{
    AUTO_VECTOR trace_metrics metrics = {0};
    TRY(trace_choose_metrics(&packets->scope, false, &metrics));
    VECTOR_EACH (each, &metrics) {
        const struct metric *metric = *each;
        AUTO(session_free)
        struct session session = {.packets = packets,
                                  .stacks = stacks,
                                  .metric = metric,
                                  .repeats = trace_counts_samples(metric),
                                  .repeats_left = MOST_REPEATS};
        packets_start_sequence(packets);
        write_defaults(packets, metric);
        if (each == metrics.items)
            write_losses(packets);
        TRY(trace_visit_samples(&packets->scope, metric, write_sample, &session));
        if (session.has_lost_weight)
            report_remark(packets->scope.job->report, REMARK_WARNING,
                          "Perfetto counts each sample of '%s' as 1, whatever it weighs",
                          metric->name);
    }
    return NULL;
}
