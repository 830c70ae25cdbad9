/* What is known of one port's physical layer, whichever way it was read. */
#ifndef PHY_PORT_H
#define PHY_PORT_H

#include "phy/decode.h"

/* The link, as the collector last saw it. */
struct phy_link {
    bool up;
    bool retransmits; /* what error correction leaves is sent again, as from HDR on */
    uint8_t lanes;    /* 0 if unknown */
    double gigabits;  /* likewise */
    /* The far end's count of losses is unread, so a restart of this end only looks like a clear. */
    bool hides_restarts;
};

struct phy_port {
    struct phy_link link;
    bool lost;         /* the link has gone down or come up since the last read */
    bool burst_unread; /* or before it, and no read has had the counters since */

    /* Of the last read. */
    uint64_t read_at; /* 0 before the first */
    bool changed;     /* the link had gone down or come up since the read before */
    bool held;        /* the link was up from the read before until then */
    bool cleared;     /* someone cleared the counters in that time */
    struct phy_counters counters;
    double ratios[PHY_STAGES]; /* of errors to bits in that time, or NaN */
    struct phy_module module;
    struct phy_link_down link_down;
    uint64_t retransmissions[PHY_RETRANSMISSIONS];
    int highest_bin; /* -1 if unknown */
    struct phy_diagnosis diagnosis;

    bool shuts_gate;
    struct phy_counters earlier; /* the last that were known */
    uint64_t earlier_at, erred_at;

    bool link_down_is_last; /* no later loss has been seen */

    /* For phy/read.c: a bit for each enum mad_register, and what the link's training settled. */
    uint32_t learnt, refused, unsupported;
    unsigned reads;
    struct phy_lanes lanes;
    struct phy_bins bins;
};

void phy_port_init(struct phy_port *port);

/* `retrained` if it has been down since the last call, though it may be up again. */
void phy_port_see_link(struct phy_port *port, struct phy_link link, bool retrained);

/* A read calls these first, in this order. */
void phy_port_begin(struct phy_port *port, uint64_t now);
void phy_port_count(struct phy_port *port, struct phy_counters counters);

/* The errors that neither correction nor retransmission has repaired. Absent if unknown. */
struct plugin_value phy_port_errors(const struct phy_port *port);

/* The gate for a rule on them, since the last call: training a link makes a burst. It is zero or
 * absent, since a rule counts from a shut gate up to one that is left unsaid, but not an open one.
 */
struct plugin_value phy_port_take_gate(struct phy_port *port);

/* Whether the link was up around the last read, so that the light then can be judged. */
bool phy_port_was_lit(const struct phy_port *port);

/* "the last time, this end took it down: too many bit errors"; see phy_link_down_words(). */
bool phy_port_explain_loss(const struct phy_port *port, const char *near, const char *far,
                           char words[PLUGIN_MAX_TEXT + 1]);

/* Whether it is down, has an alarm, or has had such errors within `window`. */
bool phy_port_in_trouble(const struct phy_port *port, uint64_t window);

#endif
