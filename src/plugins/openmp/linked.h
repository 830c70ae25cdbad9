/* Finds an OpenMP runtime that is linked into a program, where no file's name gives it away. */
#ifndef OPENMP_LINKED_H
#define OPENMP_LINKED_H

#include "plugins/openmp/maps.h"
#include "plugins/openmp/remote.h"

/* Searches the program's constants. Returns RUNTIME_NONE if they are not those of a runtime. */
enum runtime linked_runtime(struct remote *remote, const struct maps *maps);

#endif
