/* Names each communicator alike on all its ranks, and numbers what happens in it. No rank is ever
 * asked: one that runs without tare would not answer. */
#pragma once

#include "probes/mpi/library.h"
#include "probes/mpi/table.h"
#include "probes/plugin.h"

struct group;

/* Its memory is used again for another, and never freed: a call that is still in the library when
 * another thread frees the handle can then only be told wrongly. */
struct communicator {
    struct entry by_handle;
    atomic_int users; /* its handle, and the requests that may outlive that */
    const struct group *peers;
    wire_text_id name, ranks_text;
    int size, own_rank; /* the size is that of the other group, if it has two */
    bool is_between_groups;
    _Atomic uint64_t collectives;
    struct table routes;
};

/* The handle must be valid. NULL if there is no memory. The n-th of some ranks gets the same name
 * on each of them, so ask for a new one as soon as it is made. */
struct communicator *communicator_of(mpi_word handle);
/* The same for any handle. NULL if it has not been seen. */
struct communicator *communicator_known(mpi_word handle);
void communicator_forget(mpi_word handle);

/* Both take NULL. */
void communicator_keep(struct communicator *communicator);
void communicator_drop(struct communicator *communicator);

/* WIRE_NONE for what is no rank of the communicator, or none of this job. */
int32_t communicator_world_rank(const struct communicator *communicator, int rank);

/* Adds `step` to the count of messages with that peer, tag and direction, and returns it. 0 once
 * the process has too many of those to count. */
uint64_t communicator_count(struct communicator *communicator, int peer, int tag, bool is_receive,
                            int step);
