/* What the test programs use of Open MPI, declared here so that the linters need no MPI. */
#ifndef E2E_OPEN_MPI_H
#define E2E_OPEN_MPI_H

extern char ompi_mpi_comm_world[], ompi_mpi_int[];

int MPI_Init(int *count, char ***words);
int MPI_Comm_rank(void *communicator, int *rank);
int MPI_Barrier(void *communicator);
int MPI_Recv(void *buffer, int count, void *type, int source, int tag, void *communicator,
             void *status);
int MPI_Finalize(void);

#endif
