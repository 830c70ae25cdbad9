/* Gives the daemon a command over its Unix socket (docs/api.md). */
#ifndef HCACTL_CONTROL_H
#define HCACTL_CONTROL_H

#include <jansson.h>

#include "common/flags.h"

/* --socket and --timeout. */
void control_define_flags(struct flags *flags);

/* Gives `request` up. Returns the answer, or logs one line and returns NULL. */
json_t *control_ask(const struct flags *flags, json_t *request);

#endif
