/* The parts that are under way, by the handle of their request, and the calls that end them. */
#pragma once

#include "probes/mpi/part.h"

enum request_kind {
    REQUEST_ONCE,
    REQUEST_PERSISTENT, /* its part begins with each start */
    REQUEST_MESSAGE,    /* no request: a message that a probe has matched */
};

void request_add(mpi_word handle, enum request_kind kind, const struct part *part);
/* Its kind is PART_NONE if the message is unknown. The caller drops its communicator. */
struct part request_take_message(mpi_word handle);

int trace_start(struct call *call);
int trace_cancel(struct call *call);
int trace_request_free(struct call *call);
/* MPI_Wait and MPI_Test, and their forms for all, any and some of an array. */
int trace_wait_all(struct call *call);
int trace_wait_any(struct call *call);
int trace_wait_some(struct call *call);
int trace_test_some(struct call *call);
