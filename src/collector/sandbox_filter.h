/* The system calls that a collector may make. */
#ifndef COLLECTOR_SANDBOX_FILTER_H
#define COLLECTOR_SANDBOX_FILTER_H

#include <stdbool.h>

/* Beside the values of enum plugin_need. */
enum sandbox_grant {
    SANDBOX_UNIX_STREAMS = 1 << 16,
    SANDBOX_SIMULATOR = 1 << 17,
    SANDBOX_LEAK_CHECK = 1 << 18,
};

/* Applies to every thread. Sets errno when it fails. */
bool sandbox_filter_load(unsigned grants);

#endif
