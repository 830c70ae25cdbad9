/* Two MPI ranks, of which the first waits for the second. It declares what it uses of Open MPI
 * itself, so that the linters need no MPI. */
#include <unistd.h>

extern char ompi_mpi_comm_world[];
int MPI_Init(int *count, char ***words);
int MPI_Comm_rank(void *communicator, int *rank);
int MPI_Barrier(void *communicator);
int MPI_Finalize(void);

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
