/* Two MPI ranks, of which the first waits for the second. */
#include <unistd.h>

#include "open_mpi.h"

int main(int count, char **words) {
    int rank = 0;
    MPI_Init(&count, &words);
    MPI_Comm_rank(ompi_mpi_comm_world, &rank);
    for (int step = 0; step < 4; step++) {
        usleep(rank ? 200000 : 1000);
        MPI_Barrier(ompi_mpi_comm_world);
    }
    return MPI_Finalize();
}
