/* The ways in which an operator may name a cable. */
#ifndef HCACTL_CABLE_NAMES_H
#define HCACTL_CABLE_NAMES_H

#include "hcactl/member.h"

/* Whether `name` is SYSTEM/PORT or SYSTEM/BOARD/CHIP/PORT. */
bool cable_names_port(const char *name, const char *system, const char *board, const char *chip,
                      const char *port);

/* Whether `name` is the name, a label or an end of this row of the fabric's cables. */
bool cable_names_row(const char *name, const json_t *row);

#endif
