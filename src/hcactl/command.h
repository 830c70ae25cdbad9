/* What the small commands of hcactl share: how they start, and how they end. */
#ifndef HCACTL_COMMAND_H
#define HCACTL_COMMAND_H

#include <jansson.h>

#include "common/flags.h"

enum { COMMAND_TROUBLE = 2 };

struct command {
    const char *usage; /* the start of --help */
    const struct plugin_flag *flags;
    size_t flag_count, max_operands;
    void (*define_more)(struct flags *flags); /* may be NULL */
    int (*run)(const struct flags *flags);    /* returns the exit status */
};

/* All of main(). The command gets --json and --help besides its own flags. */
int command_main(const struct command *command, char **words);

void command_print_json(const json_t *value);

/* A text from the daemon, made safe for a terminal. */
void command_print_text(const char *text);

#endif
