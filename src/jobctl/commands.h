/* The commands of `hcactl job`. */
#ifndef JOBCTL_COMMANDS_H
#define JOBCTL_COMMANDS_H

#include "hcactl/command.h"

extern const struct command COMMAND_LIST, COMMAND_REPORT, COMMAND_STACKS;

#endif
