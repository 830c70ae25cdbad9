/* Decides which register to ask a chip for next, and takes in the answer. It sends nothing itself,
 * and has one query at a time:
 *
 *     phy_read_begin(&read, now);
 *     while (phy_read_next(&read))
 *         send read.query, and give what comes of it to phy_read_take()
 */
#ifndef PHY_READ_H
#define PHY_READ_H

#include "mad/transport.h"
#include "phy/port.h"

/* What is remembered of a chip. Fill in the first fields, and zero the rest. */
struct phy_chip {
    uint32_t vendor_id;
    uint16_t device_id;
    uint8_t switch_ports; /* 0 for an adapter */

    bool supported;
    uint32_t answered, unsupported; /* a bit for each enum mad_register */
    uint64_t doubted_at;            /* when refusals were last forgotten */
    unsigned silences;              /* reads in a row that got no answer at all */
    uint64_t quiet_until;

    uint8_t scanned, mapped;  /* local ports that PLIB was asked for, and gave a port for */
    uint8_t local_ports[256]; /* by InfiniBand port; 0 for none */
};

struct phy_read {
    struct mad_query query; /* the caller sets `via`, `to` and `done` */

    struct phy_chip *chip;
    struct phy_port *port; /* one of these two */
    struct phy_switch *health;
    uint8_t number;    /* of the port */
    bool unreachable;  /* nothing is asked, so all becomes unknown */
    bool detailed;     /* retransmissions, and the histogram and the diagnosis by turns */
    bool suspected;    /* all three, as for a port in trouble */
    uint64_t interval; /* between two reads */
    uint64_t window;   /* see phy_port_in_trouble() */

    uint64_t now; /* the rest is the read's own */
    size_t step;
    uint8_t fan;
    bool heard, cut_off;
};

void phy_read_begin(struct phy_read *read, uint64_t now);
/* Fills in `query`, or returns false once the read is whole. */
bool phy_read_next(struct phy_read *read);
void phy_read_take(struct phy_read *read, enum mad_status status, const uint8_t *data);

/* Whether the chip may yet give registers. */
bool phy_chip_may_answer(const struct phy_chip *chip);

#endif
