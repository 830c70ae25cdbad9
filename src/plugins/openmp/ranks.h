/* Finds out whether all of a job's ranks on this node wait for other ranks. A rank is a process
 * that has MPI or PyTorch loaded. Outside a batch job, those with one parent are taken for one
 * job's. */
#ifndef OPENMP_RANKS_H
#define OPENMP_RANKS_H

#include "plugins/openmp/rows.h"

/* At the end of a slice, for the job whose first row this is. It also tells the ranks whether their
 * stacks are worth watching in the next one. */
struct standstill ranks_weigh(struct rows *rows, struct row *first, uint64_t now);

#endif
