/* Takes one process's stacks in a child, since libdw reads files that the job chose. */
#ifndef JOBCTL_CAPTURE_H
#define JOBCTL_CAPTURE_H

#include <jansson.h>
#include <stdint.h>
#include <sys/types.h>

/* An object with either `problem` or `threads`. Each of those has `tid`, `pause_seconds`, and
 * either `problem` or `frames`. `known` is as for modules_name_frame(), and gains these frames. */
json_t *capture_process(pid_t pid, json_t *known, uint64_t timeout);

#endif
