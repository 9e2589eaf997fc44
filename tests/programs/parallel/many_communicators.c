/* Makes and frees communicators, each before its requests are done, and prints by how many bytes
 * for each the heap grew. */
#include <malloc.h>
#include <mpi.h>
#include <stdio.h>

enum { WARM_UP = 50, ROUNDS = 500, TAGS = 4 };

static void use_one(void)
{
    int sent[TAGS] = {0}, received[TAGS];
    MPI_Request receives[TAGS], sends[TAGS];
    MPI_Status statuses[TAGS];
    MPI_Comm communicator;
    MPI_Comm_dup(MPI_COMM_WORLD, &communicator);
    for (int tag = 0; tag < TAGS; tag++) {
        MPI_Irecv(&received[tag], 1, MPI_INT, MPI_ANY_SOURCE, tag, communicator, &receives[tag]);
        MPI_Isend(&sent[tag], 1, MPI_INT, 0, tag, communicator, &sends[tag]);
    }
    MPI_Comm_free(&communicator);
    MPI_Comm_dup(MPI_COMM_WORLD, &communicator);
    MPI_Waitall(TAGS, receives, statuses);
    MPI_Waitall(TAGS, sends, statuses);
    MPI_Comm_free(&communicator);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int round = 0; round < WARM_UP; round++)
        use_one();
    long before = (long)mallinfo2().uordblks;
    for (int round = 0; round < ROUNDS; round++)
        use_one();
    printf("%ld\n", ((long)mallinfo2().uordblks - before) / ROUNDS);
    return MPI_Finalize();
}
