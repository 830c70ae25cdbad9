/* The commands of `hcactl trace`. */
#ifndef TRACE_COMMAND_H
#define TRACE_COMMAND_H

#include "common/flags.h"

enum { COMMAND_TROUBLE = 2 };

/* Each takes one operand. */
struct command {
    const char *name, *operand, *purpose, *details;
    void (*define)(struct flags *flags);
    int (*run)(const struct flags *flags, const char *operand);
};

extern const struct command COMMAND_SUMMARY, COMMAND_EXPORT;

#endif
