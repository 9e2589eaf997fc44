/* The parts of a recording, and their setting up. Internal to record. */
#pragma once

#include "base/replacement.h"
#include "record/options.h"
#include "record/sampler.h"
#include "record/series/rotation.h"
#include "record/sink.h"
#include "record/supervisor.h"

struct session {
    const struct record_options *options;
    struct supervisor *supervisor;
    int64_t start_time, launch_time;
    struct catalog *catalog;
    struct tracker *tracker;
    struct metric_row cpu_metric;
    struct sampler *sampler;
    struct part *stages;  /* NULL for the whole system */
    struct part *calls;   /* NULL unless the agent is to hook calls */
    struct part *heap;    /* NULL unless it is to track allocations */
    struct part *holds;   /* goes with `heap` */
    struct part *devices; /* NULL unless it is to serve plug-ins */
    char *path;
    struct output *output;
    struct sink *sink;        /* these three are NULL in a mode that keeps nothing */
    struct rotation rotation; /* of a series, which has no `output`, and lends `sink` */
    struct replacement stats_file;
};

/* Launches or attaches. A command is sampled from its start unless there is a delay. If it fails,
 * the command has not run and no file has changed. The first two fields must be set. */
MUST_CHECK struct error *session_start(struct session *session);

static inline bool session_is_series(const struct session *session)
{
    return session->options->series.length_ns > 0;
}

/* The profile has had its last batch, and the next of the series begins. */
void session_turn(struct session *session, int64_t time);

void session_free(struct session *session);
