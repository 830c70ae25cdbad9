/* Two MPI ranks that pass some regions, and then one phase that lasts: `openmp_ranks SHAPE`.
 * Each prints its process id. */
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "open_mpi.h"

static __attribute__((noinline)) void compute(unsigned long steps) {
    for (volatile unsigned long step = 0; step < steps; step++)
        continue;
}

static __attribute__((noinline)) void await_message(int source) {
    int message = 0;
    MPI_Recv(&message, 1, ompi_mpi_int, source, 0, ompi_mpi_comm_world, NULL);
}

/* As old Fortran does: it has no state on its stack, and calls nothing but MPI. */
static __attribute__((noinline)) void iterate_in_common_block(void) {
    static volatile double field[1 << 16];
    for (;;) {
        for (int cell = 1 << 14; cell < 1 << 15; cell += 64)
            field[cell] += 1;
        MPI_Barrier(ompi_mpi_comm_world);
    }
}

int main(int count, char **words) {
    int rank = 0;
    MPI_Init(&count, &words);
    MPI_Comm_rank(ompi_mpi_comm_world, &rank);
    for (int step = 0; step < 5; step++) {
#pragma omp parallel
        compute(1000);
        MPI_Barrier(ompi_mpi_comm_world);
    }
    printf("%d\n", getpid());
    fflush(stdout);

    const char *shape = words[1];
    if (strcmp(shape, "mismatch") == 0 && rank == 1)
        await_message(0);
    if (strcmp(shape, "one_finalizes") == 0 && rank == 1)
        await_message(0);
    if (strcmp(shape, "one_finalizes") == 0 || strcmp(shape, "both_finalize") == 0) {
        MPI_Finalize();
        return (int)sleep(1000);
    }
    if (strcmp(shape, "mismatch_in_region") == 0) {
#pragma omp parallel
#pragma omp master
        await_message(1 - rank);
    }
    if (strcmp(shape, "serial_phase") == 0 || (strcmp(shape, "one_rank_works") == 0 && rank == 0))
        compute(-1UL);
    if (strcmp(shape, "long_region") == 0) {
#pragma omp parallel
        compute(-1UL);
    }
    long iterations = strcmp(shape, "serial_exchanges") == 0 ? LONG_MAX : 0;
    for (long iteration = 0; iteration < iterations; iteration++) {
        compute(1000);
        MPI_Barrier(ompi_mpi_comm_world);
    }
    if (strcmp(shape, "serial_in_common_block") == 0)
        iterate_in_common_block();
    MPI_Barrier(ompi_mpi_comm_world);
    return MPI_Finalize();
}
