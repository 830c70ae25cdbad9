/* Prints merged stacks for a person. */
#ifndef JOBCTL_PRINT_STACKS_H
#define JOBCTL_PRINT_STACKS_H

#include <jansson.h>

/* `report` is what --json prints. */
void print_stacks(const json_t *report);

#endif
