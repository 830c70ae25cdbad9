/* Starts hca-exporter-collector, from a program that has one thread. */
#ifndef COLLECTOR_LAUNCH_H
#define COLLECTOR_LAUNCH_H

#include <sys/types.h>

#include "common/buffer.h"

/* The host gets `channel` as its descriptor 3, and dies with the caller. `words` are its
 * arguments, from the program's path on. Returns -1 on failure. */
pid_t launch_start(char *const *words, int channel);

/* Runs it to its end, or kills it after `seconds`. Returns its wait status, or -1 if it was killed
 * or could not start. */
int launch_and_wait(char *const *words, unsigned seconds, struct buffer *output);

#endif
