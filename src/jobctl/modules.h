/* A process's program and libraries, as libdw sees them, and the names of addresses in them. */
#ifndef JOBCTL_MODULES_H
#define JOBCTL_MODULES_H

#include <elfutils/libdwfl.h>
#include <jansson.h>
#include <sys/types.h>

enum modules_kind { MODULES_WITHOUT_DEBUG_FILES, MODULES_WITH_DEBUG_FILES };

/* On NULL, `problem` says why. Only one process's may be open at a time. */
Dwfl *modules_open(pid_t pid, enum modules_kind kind, const char **problem);

/* A frame: `module` and `offset`, and `function`, `file` and `line` where they are known. `known`
 * holds the frames that were named before, by their member `place`, which processes share. */
json_t *modules_name_frame(Dwfl *modules, uint64_t address, json_t *known);

#endif
