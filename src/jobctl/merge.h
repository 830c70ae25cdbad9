/* Merges threads whose stacks are equal. */
#ifndef JOBCTL_MERGE_H
#define JOBCTL_MERGE_H

#include <jansson.h>
#include <stdbool.h>

/* Adds one of capture_process()'s threads to `stacks`, an object that starts empty. Unless `full`,
 * a stack ends where the program calls MPI or the OpenMP runtime: threads that poll there are never
 * at the same place for long. */
void merge_add(json_t *stacks, const json_t *process, const json_t *thread, bool full);

/* An array of the stacks, each with `threads`, `frames` and perhaps `problem`. Those that the
 * fewest processes have come first. */
json_t *merge_sort(json_t *stacks);

#endif
