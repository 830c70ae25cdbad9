/* The commands of `hcactl trace`. */
#ifndef TRACE_COMMAND_H
#define TRACE_COMMAND_H

#include "command/command.h"

extern const struct command COMMAND_SUMMARY, COMMAND_EXPORT;

#endif
