/* What /proc says of the processes whose stacks are wanted. */
#ifndef JOBCTL_PROCESS_H
#define JOBCTL_PROCESS_H

#include <jansson.h>
#include <stdbool.h>
#include <sys/types.h>

enum library { LIBRARY_OTHER, LIBRARY_C, LIBRARY_OPENMP, LIBRARY_MPI };

enum library process_library(const char *path);

/* A whole file of /proc/PID, as a string that is empty if it cannot be read. The caller frees it.
 * `size` may be NULL. */
char *process_read(pid_t pid, const char *name, size_t *size);

/* As ps shows it, or 0. */
char process_thread_state(pid_t pid, pid_t tid);

/* Bytes that a job chose, as printable text. */
json_t *process_text(const char *bytes);

/* `pid`, `command`, and the `rank` that its launcher gave it, if any. */
json_t *process_describe(pid_t pid);

/* An array that describes a job's processes: those with MPI or OpenMP, unless it has none or `all`
 * are wanted. Sets `left_out` to the number of the others. */
json_t *process_list_job(const char *id, bool all, size_t *left_out);

#endif
