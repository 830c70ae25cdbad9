/* Submits the rows of one port. */
#ifndef FABRIC_ROWS_H
#define FABRIC_ROWS_H

#include "mad/read.h"
#include "plugins/fabric/cables.h"
#include "plugins/fabric/chips.h"

struct rows {
    const struct plugin_host *host;
    uint64_t interval;     /* until the next sweep's rows */
    bool zero_errors;      /* serve each kind of error before there is one */
    struct cables *cables; /* whose ends are given what is read */
};

/* Whether the port has, or had, a link. */
bool rows_has_port(const struct rows *rows, const struct chip *chip, unsigned number);

/* `read` is NULL for a port that cannot be asked. Its counters are then absent, and keep their
 * totals for when it is back. */
void rows_submit(const struct rows *rows, struct chip *chip, unsigned number,
                 const struct mad_counter_read *read);

#endif
