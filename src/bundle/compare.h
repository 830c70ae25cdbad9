/* Reads each port from every source, times them, and finds where they disagree. */
#ifndef BUNDLE_COMPARE_H
#define BUNDLE_COMPARE_H

#include "bundle/worker.h"

/* For each port of the device named, which has been copied, adds a JSON file to its folder in
 * TREE_LIST. */
worker_job compare_ports;

/* One such file, for a person. */
void compare_print(const json_t *port);

#endif
