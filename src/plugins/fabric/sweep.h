/* Reads the counters of every port of some chips, and submits their rows. */
#ifndef FABRIC_SWEEP_H
#define FABRIC_SWEEP_H

#include "plugins/fabric/rows.h"

struct sweep_result {
    size_t ports, unanswered;
};

/* Puts the chips in the order in which it reads them. */
struct sweep_result sweep_run(struct chips *chips, struct mad_transport *transport,
                              struct mad_port *via, const struct rows *rows);

#endif
