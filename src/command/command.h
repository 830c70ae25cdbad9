/* Runs a program of hcactl that has commands of its own, such as `hcactl trace summary`. */
#ifndef COMMAND_COMMAND_H
#define COMMAND_COMMAND_H

#include "common/flags.h"

enum { COMMAND_TROUBLE = 2 };

struct command {
    const char *name, *purpose, *details;
    const char *operand; /* NULL if it takes none; in brackets if `run` can do without it */
    void (*define)(struct flags *flags);
    int (*run)(const struct flags *flags, const char *operand);
};

struct command_group {
    const char *name, *purpose;
    const struct command *const *commands;
    size_t count;
};

/* Returns the exit status. */
int command_main(const struct command_group *group, int count, char **words);

#endif
